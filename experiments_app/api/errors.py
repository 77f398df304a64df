"""Every error has one shape: a sentence in `detail`, and in `errors` the field or row that each fault is in."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from experiments_app.downloads import KeptChanging
from experiments_app.engine import DesignError
from experiments_app.engine.sheet import Shortfall
from experiments_app.services.changes import Refusal, WrongStatus
from experiments_app.services.intake.files import Unsettled
from experiments_app.tabular import BadChoice, UnreadableFile

SETTLED_BY = {"unknown": "skip_unknown", "changed": "replace", "unusual": "accept_unusual", "taken": "skip_taken"}


def as_response(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case DesignError():
            return _listing([{"field": path, "message": message} for path, message in error.errors.items()])
        case Unsettled():
            questions = [
                {"field": each.key, "message": each.message, "options": [str(value) for value, _ in each.options]}
                for each in error.questions
            ]
            problems = [
                {
                    "field": each.column,
                    "row": each.row,
                    "message": each.message,
                    "settled_by": SETTLED_BY.get(each.kind, "skip_invalid"),
                }
                for each in error.problems
            ]
            return _listing([*questions, *problems])
        case Refusal():
            status = 409 if isinstance(error, WrongStatus) else 400
            return _listing([{"field": error.field, "message": str(error)}], status)
        case KeptChanging():
            return _listing([{"field": "status", "message": str(error)}], 409)
        case Shortfall():
            field = {"money": "budget", "units": "roster"}.get(error.kind, "menu")
            return _listing([{"field": field, "message": str(error), "largest": error.largest}])
        case BadChoice():
            return _listing([{"field": error.key, "message": str(error)}])
        case UnreadableFile():
            return _listing([{"field": "file", "message": str(error)}])
        case ValidationError(detail=dict() as fields):
            return _listing([{"field": field, "message": _first(detail)} for field, detail in fields.items()])
        case RequestDataTooBig() | RecursionError():
            return _listing([{"field": None, "message": "The request is too large or too deeply nested."}])
    response = exception_handler(error, context)
    if response is not None:
        response.data["errors"] = []
    return response


@login_not_required
@csrf_exempt
def no_such_call(request: HttpRequest) -> JsonResponse:
    detail = "There is no such call. Check its spelling and its final slash against /api/v1/docs/."
    return JsonResponse({"detail": detail, "errors": []}, status=404)


def _listing(errors: list[dict[str, Any]], status: int = 400) -> Response:
    return Response({"detail": errors[0]["message"], "errors": errors}, status=status)


def _first(detail: Any) -> str:
    if isinstance(detail, dict):
        return _first(list(detail.values()))
    return _first(detail[0]) if isinstance(detail, list) else str(detail)
