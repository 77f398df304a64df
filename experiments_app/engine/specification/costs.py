"""The most that a row can cost, whatever its outcomes turn out to be."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from .formula import Formula, parse
from .intervals import Range, bounds_of
from .variables import Outcome

if TYPE_CHECKING:
    from ..design import Design

MAX_BOXES = 256  # parts into which the outcomes' ranges are cut, which tightens the bound
CHUNK = 2048  # treatments at a time, which bounds memory
MAX_STEPS = 10**8  # of interval arithmetic, a few seconds' worth. Past it, neighbouring treatments share a bound.


def worst_costs(design: "Design", lowest: np.ndarray, highest: np.ndarray | None = None) -> np.ndarray:
    """(n,) upper bounds for (n, d) treatments, or for boxes of them. Infinite where there is no bound."""
    assert design.budget
    cost, highest = parse(design.budget.cost), lowest if highest is None else highest
    outcomes = _boxes(design, cost)
    boxes = max((len(low) for low, _ in outcomes.values()), default=1)
    most = MAX_STEPS // (boxes * sum(1 for _ in cost.parts()))
    if len(lowest) <= most:
        return _bounded(design, cost, outcomes, lowest, highest)
    used = [k for k, factor in enumerate(design.factors) if factor.name in cost.names]
    group = _grouped(lowest[:, used], most)
    low, high = (np.full((group.max() + 1, lowest.shape[1]), start) for start in (np.inf, -np.inf))
    np.minimum.at(low, group, lowest)
    np.maximum.at(high, group, highest)
    worst = _bounded(design, cost, outcomes, low, high)[group]
    unbounded = np.isinf(worst)  # a group can straddle a gap that none of its treatments is in
    worst[unbounded] = _bounded(design, cost, outcomes, lowest[unbounded], highest[unbounded])
    return worst


def _bounded(
    design: "Design", cost: Formula, outcomes: dict[str, Range], lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    worst = np.empty(len(lowest))
    for first in range(0, len(lowest), CHUNK):
        rows = slice(first, first + CHUNK)
        factors = {part.name: (lowest[rows, k, None], highest[rows, k, None]) for k, part in enumerate(design.factors)}
        worst[rows] = np.atleast_2d(bounds_of(cost, factors | outcomes)[1]).max(1)
    return np.where(np.isnan(worst), np.inf, worst)


def _grouped(points: np.ndarray, most: int) -> np.ndarray:
    """(n,) each point's cell, numbered without gaps, in a grid of at most so many that is finest where they crowd."""
    cell, cuts = np.zeros(len(points), dtype=int), int(most ** (1 / max(points.shape[1], 1)))
    for column in points.T:
        borders = np.sort(column)[np.arange(1, cuts) * len(column) // cuts]
        cell = cell * cuts + np.searchsorted(borders, column, side="right")
    return np.unique(cell, return_inverse=True)[1]


def _boxes(design: "Design", cost: Formula) -> dict[str, Range]:
    """Boxes that cover every combination of the outcomes. Only a name that is repeated gains from being cut up."""
    leaves = [part.leaf for part in cost.parts()]
    used = [outcome for outcome in design.outcomes if outcome.name in leaves]
    repeated = [outcome for outcome in used if leaves.count(outcome.name) > 1]
    cuts = int(MAX_BOXES ** (1 / max(len(repeated), 1)))
    boxes = np.array([*itertools.product(*(_pieces(part, cuts if part in repeated else 1) for part in used))])
    return {outcome.name: (boxes[:, k, 0], boxes[:, k, 1]) for k, outcome in enumerate(used)}


def _pieces(outcome: Outcome, cuts: int) -> list[tuple[float, float]]:
    low, high = outcome.extremes
    if outcome.kind == "binary" and cuts > 1:
        return [(0, 0), (1, 1)]
    return list(itertools.pairwise(np.linspace(low, high, cuts + 1)))
