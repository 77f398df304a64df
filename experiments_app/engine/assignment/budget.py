"""What a study has committed, and what a sheet may cost."""

import numpy as np
from scipy.spatial import KDTree

from ..design import Design
from ..geometry.space import Space
from ..rules.step import Offer
from ..sheet import History, Played, Sheet
from ..specification.costs import worst_costs
from ..specification.formula import parse
from .allocation import most_assigned

NEIGHBOURS = 100  # earlier rows, at the nearest treatments, whose outcomes stand for those still to come
MAX_EARLIER = 20_000  # of those rows searched
MAX_LEVELS = 256  # of cost; between them a cost is rounded up
MAX_PRICED = 4096  # rows of a sheet priced, when nearly each has a treatment of its own


def committed(design: Design, history: History) -> float:
    """The cost of the batches issued, with every unreported row at its worst case."""
    return float(sum(_row_costs(design, played).sum() for played in history.batches))


def _row_costs(design: Design, played: Played) -> np.ndarray:
    sheet, outcomes = played.sheet, design.completed(played.outcomes)
    treatments = sheet.treatments
    for k, measure in enumerate(design.delivered):  # what was delivered is what is paid for
        delivered = outcomes.get(measure.name, np.nan)
        treatments[:, k] = np.where(np.isnan(delivered), treatments[:, k], delivered)
    costs = np.array(np.broadcast_to(_cost(design, treatments, outcomes), len(sheet)))
    unreported = np.isnan(costs)
    costs[unreported] = worst_costs(design, sheet.menu.treatments)[sheet.choice[unreported]]
    swapped = unreported & (treatments != sheet.treatments).any(1)
    worst = worst_costs(design, treatments[swapped])
    costs[swapped] = np.where(np.isfinite(worst), worst, costs[swapped])
    return costs


def _cost(design: Design, treatments: np.ndarray, outcomes: dict[str, np.ndarray]) -> np.ndarray:
    assert design.budget
    columns = {outcome.name: outcomes.get(outcome.name, np.nan) for outcome in design.outcomes}
    columns |= {factor.name: treatments[..., k] for k, factor in enumerate(design.factors)}
    return parse(design.budget.cost)(columns)


def costliest_draw(design: Design, offer: Offer, rows: np.ndarray) -> float:
    """A bound on any draw's cost: at each level of cost, as many of the largest clusters as could be dearer.

    `rows` has the size of each cluster, from largest to smallest, or 1 for each unit.
    """
    menu = offer.menu
    lowest, highest = menu.treatments.copy(), menu.treatments.copy()
    if offer.within is not None:
        cubes = offer.within[menu.cube[menu.cube >= 0]]
        lowest[menu.cube >= 0], highest[menu.cube >= 0] = cubes.lowest, cubes.highest
    worst = np.maximum(worst_costs(design, lowest, highest), 0)
    if not np.isfinite(worst).all():
        return np.inf
    levels = np.unique(worst)
    levels = levels[:: -(1 + len(levels) // MAX_LEVELS)][::-1]
    below = np.r_[0, levels[:-1]]
    dearer = most_assigned(menu.probability, len(rows), worst[:, None] > below)
    return float((levels - below) @ np.r_[0, np.cumsum(rows)][dearer])


def sheet_cost(design: Design, space: Space, history: History, sheet: Sheet, spent: float) -> dict[str, float]:
    menu = sheet.menu
    rows = np.bincount(sheet.choice, minlength=len(menu))
    worst = worst_costs(design, menu.treatments)
    priced = rows if len(menu) <= MAX_PRICED else np.bincount(sheet.choice[:MAX_PRICED], minlength=len(menu))
    treatments = menu.treatments[priced > 0]
    each = _cost(design, treatments[:, None], _likely_outcomes(design, space, history, treatments))
    each = np.fmin(np.atleast_2d(each).mean(1), worst[priced > 0])
    total = float(rows[rows > 0] @ worst[rows > 0])
    expected = float(priced[priced > 0] @ each * (len(sheet) / priced.sum()))
    return {"expected": min(expected, total), "worst": total, "committed": spent}


def _likely_outcomes(design: Design, space: Space, history: History, treatments: np.ndarray) -> dict[str, np.ndarray]:
    """(m, k) values of each outcome in the cost: as at the nearest treatments so far, or else half-way up its range."""
    assert design.budget
    used = [outcome for outcome in design.outcomes if outcome.name in parse(design.budget.cost).names]
    if not used:
        return {}
    sources = [(played.sheet.treatments, played.outcomes) for played in history.batches]
    sources += [(history.pilot.treatments, history.pilot.outcomes)] if history.pilot else []
    earlier = np.empty((0, space.d + len(used)))
    for given, outcomes in sources:
        completed, blank = design.completed(outcomes), np.full(len(given), np.nan)
        earlier = np.vstack([earlier, np.column_stack([given, *(completed.get(part.name, blank) for part in used)])])
    earlier = earlier[~np.isnan(earlier).any(1)]
    if not len(earlier):
        return {outcome.name: np.array([[np.mean(outcome.extremes)]]) for outcome in used}
    earlier = earlier[:: 1 + len(earlier) // MAX_EARLIER]
    widths = np.array([axis.high - axis.low for axis in space.axes])
    count = min(NEIGHBOURS, 1 + len(earlier) // 4)
    near = KDTree(earlier[:, : space.d] / widths).query(treatments / widths, k=[*range(1, count + 1)])[1]
    return {outcome.name: earlier[near, space.d + k] for k, outcome in enumerate(used)}
