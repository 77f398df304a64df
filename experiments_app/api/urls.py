"""The API's URLs, under /api/v1/."""

from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import URLPattern, URLResolver, include, path, re_path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from . import amendments, batches, errors, record, rehearsals, reports, sheets, studies, team, uploads

batch = [
    path("", batches.OneBatch.as_view()),
    path("sheet.csv", sheets.SheetFile.as_view()),
    path("sheet.xlsx", sheets.SheetWorkbook.as_view()),
    path("sheet/<slug:tool>/", sheets.ToolSheet.as_view()),
    path("lists/", sheets.SheetLists.as_view()),
    path("deadline/", batches.Deadline.as_view()),
    path("void/", batches.Void.as_view()),
    path("close/", batches.Close.as_view()),
    path("simulate/", batches.Simulate.as_view()),
    path("decision/", batches.BatchDecision.as_view()),
]

study: list[URLPattern | URLResolver] = [
    path("", studies.OneStudy.as_view()),
    path("copy/", studies.Copy.as_view()),
    path("rehearsals/", rehearsals.Rehearsals.as_view()),
    path("rehearsals/<int:number>/", rehearsals.OneRehearsal.as_view()),
    path("rehearsals/<int:number>/cancel/", rehearsals.Cancel.as_view()),
    path("rehearsals/<int:number>/apply/", rehearsals.Apply.as_view()),
    path("warnings/", rehearsals.Warnings.as_view()),
    path("launch/", studies.Launch.as_view()),
    path("retry/", studies.Retry.as_view()),
    path("report/", reports.Report.as_view()),
    path("data.csv", reports.Data.as_view()),
    path("xlsform.xlsx", sheets.XlsForm.as_view()),
    path("report/versions/", reports.ReportVersions.as_view()),
    path("report/details/", reports.Details.as_view()),
    path("report/what-if/", reports.WhatIf.as_view()),
    path("bundle.zip", reports.Bundle.as_view()),
    path("preregistration.txt", reports.Preregistration.as_view()),
    path("uploads/", uploads.Uploads.as_view()),
    path("uploads/<int:upload_id>/retract/", uploads.Retract.as_view()),
    path("roster/", uploads.Roster.as_view()),
    path("pilot/", uploads.Pilot.as_view()),
    path("amendments/", amendments.Amendments.as_view()),
    path("shrink/", amendments.Shrink.as_view()),
    path("finish/", amendments.Finish.as_view()),
    path("events/", record.Events.as_view()),
    path("archive/", record.Archive.as_view()),
    path("delete/", record.Delete.as_view()),
    path("erase/", record.Erase.as_view()),
    path("emails/", record.Emails.as_view()),
    path("members/", team.Members.as_view()),
    path("members/<int:member_id>/", team.OneMember.as_view()),
    path("leave/", team.Leave.as_view()),
    path("invitations/", team.Invitations.as_view()),
    path("invitations/<int:invitation_id>/", team.OneInvitation.as_view()),
    path("voided/<int:batch_id>/sheet.csv", sheets.VoidedSheet.as_view()),
    path("batches/<int:number>/", include(batch)),
]

# Swagger UI writes styles into its page. Its scripts stay under the site's policy.
docs = csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="api-schema", template_name="api_docs.html")
)

urlpatterns = [
    path("schema/", SpectacularJSONAPIView.as_view(), name="api-schema"),
    path("docs/", docs, name="api-docs"),
    path("bundles/", studies.Bundles.as_view()),
    path("join/", team.Accept.as_view()),
    path("examples/", studies.Examples.as_view()),
    path("studies/", studies.Studies.as_view()),
    path("studies/<uuid:study_id>/", include(study)),
    re_path("", errors.no_such_call),
]
