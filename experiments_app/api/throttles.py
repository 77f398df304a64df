"""Rate limits on endpoints."""

from collections.abc import Iterator
from contextlib import contextmanager

from rest_framework.exceptions import ErrorDetail, Throttled
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle
from rest_framework.views import APIView

from experiments_app.services.team import limits


@contextmanager
def shows_limits() -> Iterator[None]:
    """Answers 429 when the block meets a limit."""
    try:
        yield
    except limits.TooMany as refusal:
        throttled = Throttled(wait=refusal.seconds)
        throttled.detail = ErrorDetail(str(refusal))  # the constructor would state the wait a second time
        raise throttled from refusal


class UploadThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: APIView) -> bool:
        if request.method in ("POST", "PUT"):
            with shows_limits():
                limits.UPLOADS.spend(request.user.pk)
        return True
