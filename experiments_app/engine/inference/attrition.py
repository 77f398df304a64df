"""How far the missing results could move the gain, if they were as bad or as good as results can be."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..design import Design
from ..fitting.cells import objective_of
from ..fitting.rows import analysed, results_of
from ..geometry.space import Space
from ..sheet import CONTROL, History
from ..specification.formula import parse
from ..specification.intervals import Range, bounds_of
from .cautious import SD_POINTS, CautiousFit, everywhere, lead_of

NEAREST, LEAST_NEAR = 0.15, 30  # the share of the treated, and the fewest, who give the recommendation's attrition


def gain_bounds(
    design: Design, space: Space, history: History, fit: CautiousFit, leader: np.ndarray, missing: Sequence[np.ndarray]
) -> dict[str, Any] | None:
    """The least and the most that the leader's estimated gain would be with every result in. None if every one is."""
    if not any(blank.any() for blank in missing):
        return None
    cells, has_control = fit.cells, fit.surface.mode.evidence.has_control
    level = fit.surface.mean(space.unit(leader[None]))[0]
    means = design.sign * cells.objective(np.array([level, level - lead_of(fit.surface, space, leader)[0]]))
    control = design.control_treatment
    baseline, shares = (
        (control[None], np.ones(1)) if has_control and control is not None else everywhere(space, SD_POINTS)
    )
    ends, stated = _limits(design, history, np.vstack([leader, baseline]))
    ends = np.sort(design.sign * np.array([ends[:, 0], ends[:, 1:] @ shares]), axis=1)
    worst, best = np.minimum(ends[:, 0], means), np.maximum(ends[:, 1], means)
    rates = _rates(space, history, leader, missing, has_control)
    least, most = means + rates * (worst - means), means + rates * (best - means)
    source = "stated" if stated else "observed"
    return {
        "method": f"Horowitz–Manski worst-case bounds, from the {source} limits of the outcomes",
        "low": float(least[0] - most[1]),
        "high": float(most[0] - least[1]),
    }


def _rates(
    space: Space, history: History, leader: np.ndarray, missing: Sequence[np.ndarray], has_control: bool
) -> np.ndarray:
    """The share missing near the leader, and in the control or else in the first batch, which spans the space."""
    near, far, baseline = [], [], []
    lowest, highest = np.array([factor.bounds for factor in space.factors]).T
    for played, blank in zip(history.batches, missing, strict=True):
        menu, results = played.sheet.menu, results_of(played.sheet, blank.astype(float), history.roster)
        control = (menu.arm == CONTROL)[results.entry]
        distance = np.linalg.norm(space.unit(menu.treatments.clip(lowest, highest)) - space.unit(leader[None]), axis=1)
        near.append(results.value[~control])
        far.append(distance[results.entry[~control]])
        baseline.append(results.value[control])
    rate, distance = np.concatenate(near), np.concatenate(far)
    reach = np.quantile(distance, min(max(NEAREST, LEAST_NEAR / len(rate)), 1))
    other = np.concatenate(baseline) if has_control else next(each for each in near if len(each))
    return np.array([rate[distance <= reach].mean(), other.mean()])


def _limits(design: Design, history: History, treatments: np.ndarray) -> tuple[np.ndarray, bool]:
    """(2, n) the objective's least and most at these treatments, and whether stated limits alone gave them."""
    formula, stated = parse(design.formula), True
    ranges: dict[str, Range] = {factor.name: (x, x) for factor, x in zip(design.factors, treatments.T, strict=True)}
    for outcome in design.outcomes:
        if outcome.name in formula.names:
            ends = analysed(design, {outcome.name: np.array(outcome.extremes, dtype=float)})[outcome.name]
            if np.isinf(ends).any():
                seen = [analysed(design, each.outcomes).get(outcome.name, np.empty(0)) for each in history.batches]
                ends, stated = np.where(np.isinf(ends), _span(seen), ends), False
            ranges[outcome.name] = ends[0], ends[1]
    ends = np.array([np.broadcast_to(end, len(treatments)) for end in bounds_of(formula, ranges)], dtype=float)
    if np.isfinite(ends).all():
        return ends, stated
    observed = _span([objective_of(design, each) for each in history.batches])
    return np.repeat(observed[:, None], len(treatments), 1), False


def _span(columns: Sequence[np.ndarray]) -> np.ndarray:
    values = np.concatenate(columns)
    return np.array([np.nanmin(values), np.nanmax(values)])
