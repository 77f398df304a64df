"""What every view of one study shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponseBase
from django.http.request import HttpRequest
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from experiments_app import access
from experiments_app.models import User
from experiments_app.services.changes import Refusal

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request that has passed the sign-in middleware."""

    user: User


def study_view(*methods: str) -> Callable[[View], View]:
    """Hands the view the user's own study, and shows a service's refusal on that study's page."""

    def decorate(view: View) -> View:
        @require_http_methods(list(methods))
        @wraps(view)
        def with_study(request: HttpRequest, study_id: UUID, **kwargs: Any) -> HttpResponseBase:
            study = access.get_study(request.user, study_id)
            try:
                return view(request, study, **kwargs)
            except Refusal as refusal:
                messages.error(request, str(refusal))
                return redirect("study", study_id)

        return with_study

    return decorate
