"""A decision's charts as SVG, and their numbers as tables."""

from typing import Any

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp
from django.core.cache import cache
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_cache_control
from django.views.decorators.gzip import gzip_page

from experiments_app import charts, queries
from experiments_app.models import Decision, Study
from experiments_app.prose import figures

from . import tables
from .findings import Findings
from .study_views import Request, study_view

# A chart has inline styles and embedded pictures, and may do nothing else.
CHART_POLICY = {"default-src": [NONE], "style-src": [UNSAFE_INLINE], "img-src": ["data:"], "frame-ancestors": [NONE]}
# A decision never changes, so only an upgrade can change its chart.
KEPT_SECONDS = 24 * 3600


@csp(CHART_POLICY)
@gzip_page
@study_view("GET")
def chart(request: Request, study: Study, decision_id: int, kind: str) -> HttpResponse:
    decision, narrow = _decision(study, decision_id), "narrow" in request.GET
    if kind not in ("response", "cubes"):
        raise Http404
    key = f"chart:{study.pk}:{decision.pk}:{kind}:{narrow}"
    svg = cache.get_or_set(key, lambda: _draw(study, decision, kind, narrow), KEPT_SECONDS)
    response = HttpResponse(svg, content_type="image/svg+xml")
    patch_cache_control(response, private=True, max_age=KEPT_SECONDS)
    return response


@study_view("GET")
def numbers(request: Request, study: Study, decision_id: int, kind: str) -> HttpResponse:
    decision = _decision(study, decision_id)
    if kind == "cubes":
        shown = [Findings(decision).cube_table()]
    elif kind == "response" and decision.picture:
        shown = tables.response_tables(decision.protocol.design, decision.picture)
    elif kind == "region" and decision.report["region"]:
        shown = [tables.region_table(decision.protocol.design, decision.report["region"])]
    else:
        raise Http404
    return render(request, "study/numbers.html", {"study": study, "decision": decision, "tables": shown})


def _decision(study: Study, decision_id: int) -> Decision:
    """Live or not: an earlier version of the report keeps its charts."""
    return get_object_or_404(study.decisions.defer("state", "picture"), pk=decision_id)


def _draw(study: Study, decision: Decision, kind: str, narrow: bool) -> bytes:
    design, report = decision.protocol.design, decision.report
    axes = [charts.Axis(figures.labelled(f.name, f.unit), f.scale == "log", f.bounds, f.values) for f in design.factors]

    def in_order(by_factor: dict[str, Any] | None) -> list[Any] | None:
        return [by_factor[factor.name] for factor in design.factors] if by_factor else None

    verdict = Findings(decision).verdict
    # A chart marks this point as recommended, which a best guess is not.
    best = in_order(report["best"]) if verdict and verdict.backed and not report["control_wins"] else None
    if kind == "cubes":
        earlier = queries.decisions(study).filter(after__lt=decision.after).values_list("state", flat=True)
        states = [*earlier, decision.state]
        steps = [[cube | {"bounds": in_order(cube["bounds"])} for cube in state["cubes"]] for state in states]
        return charts.render(charts.cubes_figure(axes, steps, best, narrow=narrow))
    if decision.picture is None:
        raise Http404
    objective = figures.labelled(design.formula, figures.objective_unit(design))
    region = None if report["control_wins"] else in_order(report["region_bounds"])
    return charts.render(charts.response_figure(axes, objective, decision.picture, best, region, narrow=narrow))
