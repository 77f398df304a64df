"""Would another price or cost change the recommendation?"""

from typing import Any

import numpy as np
from csp.constants import HEADER
from csp.utils import build_policy
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import charts
from experiments_app.access import Ability
from experiments_app.engine import Design, DesignError, what_if
from experiments_app.engine.specification.formula import parse
from experiments_app.models import Study
from experiments_app.prose import figures, wording
from experiments_app.web.findings import drawings
from experiments_app.web.findings.chart_views import CHART_POLICY, FORMATS
from experiments_app.web.study_views import Request, study_view

from . import report_tables
from .report_page import shown_decision

FINEST = 1e-5  # of its level: a curve that moves less than this is flat but for rounding


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    """The answer does not wait for its chart, which the browser then asks for at the one width that it needs."""
    decision = shown_decision(request, study)
    if decision is None or not decision.details:
        return redirect("report", study.pk)
    design, own = decision.protocol.design, decision.report["best"]
    formula = request.GET.get("formula", design.formula).strip()
    context = {"study": study, "formula": formula, "version": request.GET.get("version")}
    try:
        found = what_if.recommend(design, decision.details, formula)
    except DesignError as error:
        context["error"] = " ".join(error.errors.values())
    else:
        unit = _unit(design, formula, own)
        if width := request.GET.get("chart"):
            return _chart(design, figures.labelled(figures.typeset(formula), unit), found, narrow=width == "narrow")
        context["answer"] = _answer(design, found, own, unit)
        context["backed"] = wording.judge(design, decision.report).backed
    return render(request, "report/what_if_page.html", context)


def _chart(design: Design, title: str, found: dict[str, Any], narrow: bool) -> HttpResponse:
    # With several factors the slices pass through the study's own recommendation, so the new one is not on them.
    best = None if found["control_wins"] or len(design.factors) > 1 else list(found["best"].values())
    picture = {"slices": found["slices"], "points": []}
    figure = charts.response_figure(drawings.axes_of(design), title, picture, best, None, narrow=narrow)
    return HttpResponse(charts.render(figure), FORMATS["svg"], headers={HEADER: build_policy(CHART_POLICY)})


def _answer(design: Design, found: dict[str, Any], own: dict[str, float], unit: str | None) -> dict[str, Any]:
    means = [found["expected"], *(mean for curve in found["slices"] for mean in curve["mean"] if mean is not None)]
    scale = max(max(means) - min(means), abs(found["expected"]) * FINEST)
    return {
        "moved": found["best"] != own,
        "best": "the control" if found["control_wins"] else figures.treatment(design, found["best"]),
        "own": figures.treatment(design, own),
        "expected": figures.with_unit(figures.rounded(found["expected"], scale, 3), unit),
        "current": figures.with_unit(figures.rounded(found["current"], scale, 3), unit),
        "tables": report_tables.explored(design, found["slices"], scale, unit),
    }


def _unit(design: Design, formula: str, treatment: dict[str, float]) -> str | None:
    """The objective's, if only its prices were changed. With other names or terms, it measures something else."""
    at = np.array([[treatment[factor.name] for factor in design.factors]])

    def names_and_terms(text: str) -> tuple[set[str], set[str]]:
        return set(parse(text).names), set(what_if.weights_of(design, text, at))

    return figures.objective_unit(design) if names_and_terms(formula) == names_and_terms(design.formula) else None
