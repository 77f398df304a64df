"""Keeps answers out of shared caches, some of which store any .csv or .zip that does not forbid it."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

Respond = Callable[[HttpRequest], HttpResponseBase]


def private_by_default(respond: Respond) -> Respond:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = respond(request)
        response.setdefault("Cache-Control", "private")
        return response

    return middleware
