"""Checks on the size of a batch's numbers: a few that dwarf the rest, or all of them in other units."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist

from ..design import Design, Outcome
from ..fitting.rows import analysed
from ..sheet import CONTROL, Played, Sheet
from .concern import MOST_ROWS, Concern, outcome_amendment

# Incomes and sales have long tails, in which a value many sds out is ordinary. What marks a slip is the gap behind it.
WILD_GAP = 8.0  # times as far from the median as the next value: a tail like a Pareto's of index 2 does so 1 time in 64
TAIL_INDEX = 2
# Yields and weights have no such tail, and a misplaced decimal point in a poor one leaves a smaller gap.
SHORT_TAIL = 2.0  # times the median, at most, for all the other values
SLIP_GAP = 2.0  # times as large as the next value
MOST_WILD = 0.1  # of the values; more than this are a part of the distribution
SCALE_GAP = 7.0  # between typical sizes: a bad season and a good one can differ by 4, and units by 10 or more
SPREAD_GAP = 4.0  # between spreads, which a change of units moves and a shift does not
OVERLAP = 0.05  # if this share of the larger values is as small as a typical smaller one, they may be on one scale
FEW = 7  # values, at which a gap must be twice as wide to count
MOST_MATCHED = 200  # treatments that are looked up in the batch before


def wild_values(
    design: Design, outcome: Outcome, played: Played, earlier: Sequence[Played], checked: int
) -> list[Concern]:
    """`checked` is the number of outcomes that share the risk of a false alarm."""
    values = analysed(design, played.outcomes)[outcome.name]
    rows = wild_rows(values, checked)
    if all(_usual_for_its_treatment(played.sheet, values, row) for row in rows[:MOST_ROWS]):
        return []
    return [_wild_concern(design, outcome, values, rows, earlier)]


def wild_rows(values: np.ndarray, checked: int = 1) -> np.ndarray:
    """Where the few values are that a gap parts from the rest, furthest first. Blanks are NaN."""
    present = values[~np.isnan(values)]
    if len(present) < 3:
        return np.empty(0, int)
    middle = float(np.median(present))
    distance = np.abs(values - middle)
    apart = distance[distance > 1e-9 * abs(middle)]  # so an outcome that is mostly zeros is judged by the rest
    shared = checked ** (1 / TAIL_INDEX)
    wild = distance > _before_gap(apart, WILD_GAP * shared)
    if middle > 0 and (largest := _before_gap(present, SLIP_GAP * shared)) <= SHORT_TAIL * middle:
        wild |= values > largest
    rows = np.flatnonzero(wild)
    return rows[np.argsort(-distance[rows], kind="stable")]


def _before_gap(sizes: np.ndarray, gap: float) -> float:
    """The size above which the largest few jump by this ratio, or infinity if they do not."""
    if len(sizes) < 2:
        return np.inf
    most = max(int(MOST_WILD * len(sizes)), 1)
    top = np.sort(np.partition(sizes, -most - 1)[-most - 1 :])
    return float(top[:-1][top[1:] > top[:-1] * _widened(gap, len(sizes))].min(initial=np.inf))


def _widened(gap: float, count: int) -> float:
    return gap * (1 + (FEW / count) ** 2)


def _usual_for_its_treatment(sheet: Sheet, values: np.ndarray, row: int) -> bool:
    alike = (sheet.choice == sheet.choice[row]) & ~np.isnan(values)
    alike[row] = False
    distance = abs(values[row] - np.nanmedian(values))
    return bool(alike.any() and abs(values[row] - np.median(values[alike])) < distance / 2)


def _wild_concern(
    design: Design, outcome: Outcome, values: np.ndarray, rows: np.ndarray, earlier: Sequence[Played]
) -> Concern:
    wild, rest, name = values[rows], np.delete(values, rows), outcome.name
    low, high = float(np.nanmin(rest)), float(np.nanmax(rest))
    # Winsorising applies to every batch, so its limits spare what earlier ones found ordinary.
    seen = np.concatenate([rest, *(played.outcomes[name] for played in earlier if name in played.outcomes)])
    limits = outcome.winsorise.model_dump(exclude_none=True) if outcome.winsorise else {}
    if wild.min() < low:
        limits["low"] = float(seen[seen >= low - (high - low)].min())
    if wild.max() > high:
        limits["high"] = float(seen[seen <= high + (high - low)].max())
    which = (
        f"is {wild[0]:,.10g} in one row"
        if len(rows) == 1
        else f"is as far out as {wild[0]:,.10g} in {len(rows):,} rows"
    )
    ends = " and ".join(f"{limits[end]:,.10g}" for end in ("low", "high") if end in limits)
    return Concern(
        "wild",
        f"'{name}' {which}, while all the others lie from {low:,.10g} to {high:,.10g}. So extreme a value could decide "
        "the study by itself.",
        "Check it against the source. Upload a correction if it is a slip or a code for no answer. If it is real, "
        "winsorise the outcome or close the batch as it is.",
        rows,
        outcome_amendment(design, name, {"winsorise": limits}),
        f"Winsorise '{name}' at {ends}",
    )


def changed_scale(design: Design, outcome: Outcome, played: Played, earlier: Sequence[Played]) -> list[Concern]:
    """Compares the values other than 0 with those of the last batch that had any."""
    name = outcome.name
    before = next((each for each in reversed(earlier) if len(_sized(each.outcomes.get(name, np.empty(0))))), None)
    new = _sized(played.outcomes[name])
    if before is None or not len(new):
        return []
    old = _sized(before.outcomes[name])
    now, then, gap = np.median(np.abs(new)), np.median(np.abs(old)), _widened(SCALE_GAP, min(len(new), len(old)))
    if not _rescaled(new, old, gap):
        return []
    # Narrowing moves the results too, so the change must also hold among the treatments most like this batch's.
    alike = _sized(before.outcomes[name][_most_alike(design, played.sheet, before.sheet)])
    if len(alike) and not _rescaled(new, alike, gap):
        return []
    change = f"{now / then:,.0f} times as large" if now > then else f"{then / now:,.0f} times smaller"
    return [
        Concern(
            "scale",
            f"'{name}' is typically {now:,.4g} in this batch and was {then:,.4g} in the one before: about {change}. "
            "It may be in other units, such as percent for a proportion or cents for dollars.",
            "If the units changed, upload the results again in the same units for every batch, replacing the old "
            "values. If the change is real, close the batch as it is.",
        )
    ]


def _sized(values: np.ndarray) -> np.ndarray:
    return values[np.abs(values) > 0]


def _rescaled(one: np.ndarray, other: np.ndarray, gap: float) -> bool:
    sizes = [np.median(np.abs(values)) for values in (one, other)]
    if max(sizes) < gap * min(sizes):
        return False
    small, large = (one, other) if sizes[0] < sizes[1] else (other, one)
    narrow, wide = (np.abs(values - np.median(values)).mean() for values in (small, large))
    return bool(wide >= SPREAD_GAP * narrow and np.quantile(np.abs(large), OVERLAP) > min(sizes))


def _most_alike(design: Design, sheet: Sheet, before: Sheet) -> np.ndarray:
    """Which rows of the earlier sheet had the treatment nearest to one of this sheet's."""
    widths = np.ptp([factor.bounds for factor in design.factors], axis=1)
    asked = sheet.menu.treatments[sheet.menu.arm != CONTROL]
    asked, known = asked[:: 1 + len(asked) // MOST_MATCHED] / widths, before.menu.treatments / widths
    return np.isin(before.choice, [cdist(point[None], known).argmin() for point in asked])
