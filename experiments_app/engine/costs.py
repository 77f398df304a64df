"""The most that a row can cost, whatever its outcomes turn out to be."""

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from .formula import Formula, parse
from .variables import Outcome

if TYPE_CHECKING:
    from .design import Design

MAX_BOXES = 256  # parts into which the outcomes' ranges are cut, which tightens the bound
CHUNK = 2048  # treatments at a time, which bounds memory

Range = tuple[np.ndarray, np.ndarray]


def worst_costs(design: "Design", lowest: np.ndarray, highest: np.ndarray | None = None) -> np.ndarray:
    """(n,) upper bounds for (n, d) treatments, or for boxes of them. Infinite where there is no bound."""
    assert design.budget
    cost, highest = parse(design.budget.cost), lowest if highest is None else highest
    outcomes, worst = _boxes(design, cost), np.empty(len(lowest))
    for first in range(0, len(lowest), CHUNK):
        rows = slice(first, first + CHUNK)
        factors = {part.name: (lowest[rows, k, None], highest[rows, k, None]) for k, part in enumerate(design.factors)}
        with np.errstate(all="ignore"):
            worst[rows] = np.atleast_2d(_range(cost, factors | outcomes)[1]).max(1)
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


def _range(formula: Formula, ranges: Mapping[str, Range]) -> Range:
    """Interval arithmetic: bounds on the formula while each name stays within its range."""
    operation, leaf = formula.operation, formula.leaf
    if operation is None:
        return ranges[leaf] if isinstance(leaf, str) else (np.array(leaf), np.array(leaf))
    operands = [_range(operand, ranges) for operand in formula.operands]
    (low, high), (last_low, last_high) = operands[0], operands[-1]
    if operation in (np.equal, np.not_equal):
        always, ever = (low == last_high) & (high == last_low), (low <= last_high) & (last_low <= high)
        return (1.0 * always, 1.0 * ever) if operation is np.equal else (1.0 - ever, 1.0 - always)
    if len(operands) > 2:  # min and max rise with every operand
        return operation(*(ends[0] for ends in operands)), operation(*(ends[1] for ends in operands))
    # Every other operation is monotone in each operand, on either side of 0.
    stops = [(start, np.clip(0, start, stop), stop) for start, stop in operands]
    values = np.array(np.broadcast_arrays(*(operation(*corner) for corner in itertools.product(*stops))), dtype=float)
    unbounded = ~np.isfinite(values).all(0)
    return np.where(unbounded, np.nan, values.min(0)), np.where(unbounded, np.nan, values.max(0))
