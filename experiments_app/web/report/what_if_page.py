"""Would another price or cost change the recommendation?"""

from typing import Any

import numpy as np
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import charts
from experiments_app.access import Ability
from experiments_app.engine import Design, DesignError, what_if
from experiments_app.engine.specification.formula import parse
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
    axes, unit = drawings.axes_of(design), _unit(design, formula, own)
    title = figures.labelled(figures.typeset(formula), unit)
    drawn = [charts.response_figure(axes, title, picture, best, None, narrow=narrow) for narrow in (False, True)]
    means = [found["expected"], *(mean for curve in found["slices"] for mean in curve["mean"] if mean is not None)]
    scale = max(max(means) - min(means), abs(found["expected"]) * FINEST)
    return {
        "moved": found["best"] != own,
        "best": "the control" if is_control else figures.treatment(design, found["best"]),
        "own": figures.treatment(design, own),
        "expected": figures.with_unit(figures.rounded(found["expected"], scale, 3), unit),
        "current": figures.with_unit(figures.rounded(found["current"], scale, 3), unit),
        "tables": report_tables.explored(design, found["slices"], scale, unit),
        "charts": [drawings.embedded(charts.render(figure)) for figure in drawn],
    }


def _unit(design: Design, formula: str, treatment: dict[str, float]) -> str | None:
    """The objective's, if only its prices were changed. With other names or terms, it measures something else."""
    at = np.array([[treatment[factor.name] for factor in design.factors]])

    def names_and_terms(text: str) -> tuple[set[str], set[str]]:
        return set(parse(text).names), set(what_if.weights_of(design, text, at))

    return figures.objective_unit(design) if names_and_terms(formula) == names_and_terms(design.formula) else None
