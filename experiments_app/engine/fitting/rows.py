"""A batch's results for one formula, as its units of analysis: its rows or, in a clustered study, its clusters.

n counts those units, m a menu's entries and d the factors.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..design import Design
from ..sheet import ADAPTIVE, CONTROL, Menu, Pilot, Played, Roster, Sheet
from ..specification.formula import parse

ORDINARY_EXPONENT = 100  # of 2: within it, a fourth power is far from overflowing or vanishing


@dataclass(frozen=True, eq=False)
class Results:
    """Only units that have a result."""

    value: np.ndarray  # (n,)
    entry: np.ndarray  # (n,) index into the menu
    rows: int  # behind these values
    unit: np.ndarray | None  # (rows,) each row's index into the roster
    member_of: np.ndarray | None  # (rows,) which of the n clusters each row is in; None without clusters

    def averaged(self, by_row: np.ndarray) -> np.ndarray:
        """(n,) from (rows,)."""
        return by_row if self.member_of is None else np.bincount(self.member_of, by_row) / np.bincount(self.member_of)

    def shared(self, codes: np.ndarray) -> np.ndarray:
        """(n,) from a code for each unit of the roster, on which a cluster's members agree."""
        if self.member_of is None:
            return codes[self.unit]
        shared = np.empty(len(self.value), dtype=int)
        shared[self.member_of] = codes[self.unit]
        return shared


def analysed(design: Design, outcomes: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The outcomes as the analysis takes them: skipped questions as zeros, and then winsorised."""
    columns = dict(design.completed(outcomes))
    for outcome in design.outcomes:
        if outcome.winsorise and outcome.name in columns:
            columns[outcome.name] = np.clip(columns[outcome.name], outcome.winsorise.low, outcome.winsorise.high)
    return columns


def evaluate(design: Design, formula: str, treatments: np.ndarray, outcomes: Mapping[str, np.ndarray]) -> np.ndarray:
    """A value for each row: NaN where an outcome that the formula uses is missing."""
    blank = dict.fromkeys((outcome.name for outcome in design.outcomes), np.broadcast_to(np.nan, len(treatments)))
    factors = {factor.name: treatments[:, k] for k, factor in enumerate(design.factors)}
    return parse(formula)(blank | analysed(design, outcomes) | factors)


def undefined(design: Design, formula: str, played: Played) -> np.ndarray:
    """The rows that have every outcome in the formula and yet no value, as after a division by 0."""
    outcomes = design.completed(played.outcomes)
    found = np.isnan(evaluate(design, formula, played.sheet.treatments, played.outcomes))
    for outcome in design.outcomes:
        if outcome.name in parse(formula).names:
            found = found & ~np.isnan(outcomes.get(outcome.name, np.nan))
    return found


def working_unit(*values: np.ndarray) -> float:
    """A power of 2 to divide these by, which loses no digit, so that their fourth powers are within a float's range."""
    exponent = int(np.frexp(max(np.abs(each).max(initial=0) for each in values))[1])
    return 2.0 ** (exponent - 1) if abs(exponent) > ORDINARY_EXPONENT else 1.0


def results_of(sheet: Sheet, values: np.ndarray, roster: Roster | None) -> Results:
    """A cluster's result is the mean of its members who have one, so every cluster counts equally."""
    usable = ~np.isnan(values)
    value, entry = values[usable], sheet.choice[usable]
    if roster is None or sheet.unit is None:
        return Results(value, entry, len(value), None, None)
    unit = sheet.unit[usable]
    if roster.cluster is None:
        return Results(value, entry, len(value), unit, None)
    cluster = roster.cluster[unit]
    member_of = (np.cumsum(np.bincount(cluster) > 0) - 1)[cluster]
    sizes = np.bincount(member_of)
    shared = np.empty(len(sizes), dtype=int)
    shared[member_of] = entry
    return Results(np.bincount(member_of, value) / sizes, shared, len(value), unit, member_of)


def as_batch(design: Design, pilot: Pilot) -> Played:
    """A pilot as if it had been a batch. Rows that had the control's treatment are the control's."""
    treatments, choice, count = np.unique(pilot.treatments, axis=0, return_inverse=True, return_counts=True)
    control = (treatments == design.control_treatment).all(1)
    menu = Menu(treatments, np.where(control, CONTROL, ADAPTIVE), np.full(len(count), -1), count / count.sum())
    return Played(Sheet(tuple(factor.name for factor in design.factors), menu, choice.ravel()), pilot.outcomes)


def binary_step(design: Design, formula: str) -> float:
    """The most that a row's value changes between no and yes; 0 unless every outcome in the formula is binary."""
    used = [outcome for outcome in design.outcomes if outcome.name in parse(formula).names]
    if any(outcome.kind != "binary" for outcome in used):
        return 0.0
    ends = np.array([factor.bounds for factor in design.factors]).T
    no, yes = (evaluate(design, formula, ends, {outcome.name: np.full(2, x) for outcome in used}) for x in (0.0, 1.0))
    return float(np.max(np.abs(yes - no)))
