"""The pages' addresses."""

from allauth.account import views as allauth
from django.urls import include, path

from . import batch_page, chart_views, design_page, report_page, setup_page, studies_page, study_page, upload_page

study = [
    path("", study_page.show, name="study"),
    path("edit/", design_page.edit, name="study-edit"),
    path("design/", design_page.show, name="study-design"),
    path("design.json", design_page.export, name="study-export"),
    path("copy/", design_page.copy, name="study-copy"),
    path("delete/", design_page.delete, name="study-delete"),
    path("launch/", study_page.launch, name="study-launch"),
    path("progress/", study_page.progress, name="study-progress"),
    path("retry/", study_page.retry, name="study-retry"),
    path("report/", report_page.show, name="report"),
    path("data.csv", report_page.data, name="study-data"),
    path("batches/", batch_page.latest, name="batches"),
    path("batches/<int:number>/", batch_page.show, name="batch"),
    path("batches/<int:number>/sheet.csv", batch_page.sheet, name="batch-sheet"),
    path("batches/<int:number>/close/", batch_page.close, name="batch-close"),
    path("batches/<int:number>/simulate/", batch_page.simulate, name="batch-simulate"),
    path("decisions/<int:decision_id>/<slug:kind>.svg", chart_views.chart, name="chart"),
    path("decisions/<int:decision_id>/<slug:kind>/", chart_views.numbers, name="chart-numbers"),
    path("uploads/", upload_page.receive, name="upload-new"),
    path("uploads/<uuid:file_id>/", upload_page.show, name="upload"),
    path("uploads/<uuid:file_id>/choose/", upload_page.choose, name="upload-choose"),
    path("uploads/<uuid:file_id>/confirm/", upload_page.confirm, name="upload-confirm"),
    path("uploads/<uuid:file_id>/discard/", upload_page.discard, name="upload-discard"),
]

urlpatterns = [
    path("", studies_page.show, name="studies"),
    path("examples/", studies_page.examples, name="examples"),
    path("studies/new/", design_page.new, name="study-new"),
    path("studies/import/", design_page.import_design, name="study-import"),
    path("studies/preview/", design_page.preview, name="design-preview"),
    path("studies/<uuid:study_id>/", include(study)),
    path("setup/<str:token>/", setup_page.setup, name="setup"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/", allauth.password_change, name="account_change_password"),
]
