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


def worst_costs(design: "Design", lowest: np.ndarray, highest: np.ndarray | None = None) -> np.ndarray:
    """(n,) upper bounds for (n, d) treatments, or for boxes of them. Infinite where there is no bound."""
    assert design.budget
    cost, highest = parse(design.budget.cost), lowest if highest is None else highest
    outcomes, worst = _boxes(design, cost), np.empty(len(lowest))
    for first in range(0, len(lowest), CHUNK):
        rows = slice(first, first + CHUNK)
        factors = {part.name: (lowest[rows, k, None], highest[rows, k, None]) for k, part in enumerate(design.factors)}
        worst[rows] = np.atleast_2d(bounds_of(cost, factors | outcomes)[1]).max(1)
    return np.where(np.isnan(worst), np.inf, worst)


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
