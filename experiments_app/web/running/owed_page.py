"""Which strata or clusters still owe results? It shows counts alone, so every role may ask."""

from django.http import HttpResponse
from django.shortcuts import render

from experiments_app.access import Ability
from experiments_app.models import Study
from experiments_app.reads import headcounts, queries
from experiments_app.services.changes import Refusal
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view

from .sheet_page import grouping


@study_view(Ability.FOLLOW, "GET")
def show(request: Request, study: Study, number: int) -> HttpResponse:
    batch, (groupings, by) = queries.batch(study, number), grouping(request, study)
    if by is None:
        raise Refusal("This study has no strata or clusters to count its results by.", "roster")
    owed = headcounts.owed(study, batch, by)
    rows = [[name, f"{absent:,}", f"{size:,}"] for name, absent, size in owed.listed]
    table = Table("Results still owed", [groupings[by], "Still owed", "On the sheet"], rows)
    context = {"study": study, "batch": batch, "groupings": groupings, "by": by, "owed": owed, "table": table}
    return render(request, "running/owed.html", context)
