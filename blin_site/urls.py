"""The top of the URL tree."""

from django.urls import include, path

from experiments_app.api.health import healthz

handler400 = "experiments_app.transport.failures.bad_request"
handler500 = "experiments_app.transport.failures.server_error"

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("api/v1/", include("experiments_app.api.urls")),
    path("", include("experiments_app.web.urls")),
]
