"""What every view of one study shares."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponseBase, QueryDict
from django.http.request import HttpRequest
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.engine import DesignError
from experiments_app.models import User
from experiments_app.services.changes import Refusal

View = Callable[..., HttpResponseBase]


class Request(HttpRequest):
    """A request that has passed the sign-in middleware."""

    user: User


def study_view(ability: Ability, *methods: str, to_post: Ability | None = None) -> Callable[[View], View]:
    """Hands the view the study if the user's role has the ability, and shows a service's refusal on its page.

    `to_post` is for a page that more people may see than may act on.
    """

    def decorate(view: View) -> View:
        @require_http_methods(list(methods))
        @wraps(view)
        def with_study(request: HttpRequest, study_id: UUID, **kwargs: Any) -> HttpResponseBase:
            study = access.get_study(request.user, study_id, ability)
            if to_post and request.method == "POST":
                access.require(study, to_post)
            try:
                return view(request, study, **kwargs)
            except (Refusal, DesignError) as refusal:
                messages.error(request, _sentences(refusal))
                return redirect("study", study_id)

        return with_study

    return decorate


@contextmanager
def refusals_on(form: forms.Form) -> Iterator[None]:
    """Shows a service's refusal on the form that asked, so that nothing typed is lost."""
    try:
        yield
    except (Refusal, DesignError) as refusal:
        shown = [field.name for field in form.visible_fields()]
        field = refusal.field if isinstance(refusal, Refusal) and refusal.field in shown else None
        form.add_error(field, _sentences(refusal))


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def posted_number(request: HttpRequest, name: str) -> int:
    """One that the page itself put in a button or a hidden field."""
    if not re.fullmatch(r"[0-9]{1,9}", text := request.POST.get(name, "")):
        raise Refusal("The form was damaged on its way. Open it again.", name)
    return int(text)


def _sentences(refusal: Refusal | DesignError) -> str:
    return " ".join(refusal.errors.values()) if isinstance(refusal, DesignError) else str(refusal)
