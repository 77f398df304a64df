"""The `blin` command, which also counts a request's queries when asked to, and states its peak memory as it ends."""

import atexit
import os
import sys
from collections.abc import Callable
from typing import Any

from .memory import peak_megabytes

QUERIES = "X-Queries"


def count_queries(respond: Callable[[Any], Any]) -> Callable[[Any], Any]:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    def middleware(request: Any) -> Any:
        if "HTTP_X_QUERIES" not in request.META:
            return respond(request)
        with CaptureQueriesContext(connection) as queries:
            response = respond(request)
        response[QUERIES] = len(queries)
        return response

    return middleware


if __name__ == "__main__":
    from blin_site import cli, settings

    settings.MIDDLEWARE.insert(0, "benchmarks.speed.launcher.count_queries")
    atexit.register(lambda: print(f"\n{peak_megabytes(os.getpid())}", file=sys.stderr))
    cli.main()
