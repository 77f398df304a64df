"""The answer to a request that raised. In an outage it is a 503 that says so, wherever in the request it struck."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from experiments_app.services.work import outages

RETRY_SECONDS = 10
ADVICE = "Nothing is ever saved in part, and it is safe to try again in a moment."


def server_error(request: HttpRequest) -> HttpResponse:
    return _unavailable(request, sys.exc_info()[1]) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes a session that it could not save for one that was deleted, and blames the request."""
    return _unavailable(request, exception) or defaults.bad_request(request, exception)


def outage_response(outage: outages.Outage, path: str) -> HttpResponse:
    """Made without the request, whose session and user are in the database."""
    if path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": f"{outage.value} {ADVICE}", "errors": []}, status=503)
    else:
        response = HttpResponse(render_to_string("503.html", {"cause": outage.value, "advice": ADVICE}), status=503)
    response["Retry-After"], response["Cache-Control"] = RETRY_SECONDS, "no-store"
    return response


def _unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    outage = outages.behind(error)
    return outage_response(outage, request.path_info) if outage else None
