"""The health check."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from experiments_app.reads import queries


@login_not_required
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        database, worker = True, queries.worker_is_up()
    except Error:
        database = worker = False
    return JsonResponse({"database": database, "worker": worker}, status=200 if worker else 503)
