"""A surface for each outcome: its picture, and the table of means from which what-if questions are answered."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ..decision import Decision
from ..design import Design
from ..fitting.cells import reduce_formula
from ..fitting.evidence import gather
from ..fitting.guardrail import GUARDING, GuardrailFit
from ..fitting.recommendation import SURE_SDS, sds_inside
from ..fitting.surface import CAUTIOUS, Surface, fit_surface
from ..geometry.partition import corners, offsets
from ..geometry.space import Space
from ..sheet import History
from ..specification.formula import FormulaError, parse
from ..what_if import weights_of
from .cautious import everywhere
from .picture import Curves, ticks_of

MAX_SURFACES = 8  # each is a pass over the rows and two fits; those that the objective and the guardrail use come first
LINE_POINTS = 201  # over all the lines through the recommendation
FAR_POINTS, NEAR_POINTS = 400, 100  # off those lines: anywhere, and within each of the reaches
REACHES = (0.3, 0.15, 0.06)  # of a range


def wanted_surfaces(design: Design) -> list[str]:
    """The terms of the objective and the outcomes, as formulas, in order of need."""
    terms = [term for term in weights_of(design, design.formula, np.empty((0, len(design.factors)))) if term]
    return list(dict.fromkeys([*design.needed_outcomes, *terms, *(outcome.name for outcome in design.outcomes)]))


def fit_curves(design: Design, formula: str, space: Space, history: History, rng: np.random.Generator) -> Curves | None:
    """An outcome need not peak where the objective does, so its estimate allows a steady slope and expects no dome."""
    try:
        parse(formula)
    except FormulaError:  # a term, once written out in full, can be too long
        return None
    cells = reduce_formula(design, formula, 1, space, history, pilot=False)
    if cells is None:
        return None
    evidence = gather(cells)
    smooth, rough = (fit_surface(evidence, belief, 0, rng).mode for belief in (GUARDING, CAUTIOUS))
    limits = next((each.extremes for each in design.outcomes if each.name == formula), (-np.inf, np.inf))
    return Curves(Surface(smooth, (smooth,)), Surface(rough, (rough, smooth)), space, cells, limits)


def tabulate(
    design: Design, decision: Decision, objective: Curves, terms: Mapping[str, Curves], guard: GuardrailFit | None
) -> dict[str, Any]:
    """What `what_if.recommend` reads: means at the lines through the leader, the leader, others, and the control."""
    space, leader, control = objective.space, np.array(decision.state["leader"]), design.control_treatment
    lines = [
        np.where(
            np.arange(space.d) == k, np.union1d(ticks_of(axis, LINE_POINTS // space.d), leader[k])[:, None], leader
        )
        for k, axis in enumerate(space.axes)
    ]
    ends = np.cumsum([0, *map(len, lines)]).tolist()
    treatments = np.vstack([*lines, leader, _off_the_lines(space, leader)])
    points, with_control = space.unit(treatments), control is not None and objective.cells.control.any()
    safety = sds_inside(*guard.margin(points)) if guard else np.full(len(points), SURE_SDS)
    if control is not None and with_control:
        margin = guard.control_margin() if guard else (SURE_SDS, 1)
        treatments = np.vstack([treatments, control])
        safety = np.append(safety, sds_inside(*np.array(margin)) if margin else -np.inf)
    own = len(points) if decision.control_wins and with_control else ends[-1]

    def means(curves: Curves) -> list[float]:
        values = np.append(curves.estimate.mean(points), [curves.estimate.control_mean()] * int(with_control))
        return [float(f"{value:.8g}") for value in curves.cells.objective(values).clip(*curves.limits)]

    return {
        "treatments": treatments.tolist(),
        "slices": list(map(list, pairwise(ends))),
        "own": own,
        "control": len(points) if with_control else None,
        "eligible": (safety >= min(SURE_SDS, safety[own])).astype(int).tolist(),  # by the guardrail
        "objective": means(objective),
        "terms": {
            term: {"mean": means(curves), "sd": abs(curves.cells.scale)}
            for term, curves in terms.items()
            if curves.cells.control.any() or not with_control
        },
    }


def _off_the_lines(space: Space, leader: np.ndarray) -> np.ndarray:
    if space.d == 1:
        return everywhere(space, 1)[0]  # so that some treatment is allowed, however few are
    steps = offsets(NEAR_POINTS * len(REACHES), space.d, 0) * np.repeat(REACHES, NEAR_POINTS)[:, None]
    near = space.deliverable(np.vstack([space.unit(leader[None]) + steps, corners(space.d)]))
    return np.unique(np.vstack([near[space.allowed(near)], everywhere(space, FAR_POINTS)[0]]), axis=0)
