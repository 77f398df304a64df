"""Would another price or cost change the recommendation?"""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import charts
from experiments_app.access import Ability
from experiments_app.engine import Design, DesignError, what_if
from experiments_app.models import Study
from experiments_app.prose import figures, wording
from experiments_app.web.findings import drawings
from experiments_app.web.study_views import Request, study_view

from . import report_tables
from .report_page import shown_decision

FINEST = 1e-5  # of its level: a curve that moves less than this is flat but for rounding


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    decision = shown_decision(request, study)
    if decision is None or not decision.details:
        return redirect("report", study.pk)
    design = decision.protocol.design
    formula = request.GET.get("formula", design.formula).strip()
    context = {"study": study, "formula": formula, "version": request.GET.get("version")}
    try:
        found = what_if.recommend(design, decision.details, formula)
    except DesignError as error:
        context["error"] = " ".join(error.errors.values())
    else:
        context["answer"] = _answer(design, formula, found, decision.report["best"])
        context["backed"] = wording.judge(design, decision.report).backed
    return render(request, "report/what_if_page.html", context)


def _answer(design: Design, formula: str, found: dict[str, Any], own: dict[str, float]) -> dict[str, Any]:
    is_control = found["control_wins"]
    # With several factors the slices pass through the study's own recommendation, so the new one is not on them.
    best = None if is_control or len(design.factors) > 1 else list(found["best"].values())
    picture = {"slices": found["slices"], "points": []}
    axes = drawings.axes_of(design)
    drawn = [
        charts.response_figure(axes, figures.typeset(formula), picture, best, None, narrow=narrow)
        for narrow in (False, True)
    ]
    means = [found["expected"], *(mean for curve in found["slices"] for mean in curve["mean"] if mean is not None)]
    scale = max(max(means) - min(means), abs(found["expected"]) * FINEST)
    return {
        "moved": found["best"] != own,
        "best": "the control" if is_control else figures.treatment(design, found["best"]),
        "own": figures.treatment(design, own),
        "expected": figures.rounded(found["expected"], scale, 3),
        "current": figures.rounded(found["current"], scale, 3),
        "tables": report_tables.explored(design, found["slices"], scale),
        "charts": [drawings.embedded(charts.render(figure)) for figure in drawn],
    }
