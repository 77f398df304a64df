"""Who did what to a study, and when."""

from django.http import HttpResponse
from django.shortcuts import render

from experiments_app.access import Ability
from experiments_app.models import Study
from experiments_app.reads import trail
from experiments_app.web.study_views import Request, study_view


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    page, lines = trail.page(study, request.GET.get("page"))
    return render(request, "team/trail.html", {"study": study, "page": page, "lines": lines})
