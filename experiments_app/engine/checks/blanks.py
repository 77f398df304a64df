"""Checks on which of a batch's rows have no result. n counts rows or clusters, and t the comparisons made."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr, xlogy

from ..design import Design
from ..fitting.rows import results_of, undefined
from ..sheet import CONTROL, Menu, Played, Roster
from .concern import Concern, outcome_amendment

RESPONSE_RISK = 0.024  # of a false alarm, shared among the kinds of comparison; whole counts make the true risk lower
LEAST_GAP = 0.03  # between response rates: a huge batch shows up smaller ones, which could bias little
SKIP_RISK = 0.005  # of blanks falling so by chance
NEARLY_ALL = 0.9  # of the rows that were not asked are blank; a few get a typed 0


def skipped_questions(design: Design, played: Played) -> list[Concern]:
    """Outcomes that are blank where another is 0, and seldom elsewhere."""
    found = []
    for outcome in design.outcomes:
        if outcome.zero_when or outcome.name not in design.needed_outcomes or outcome.name not in played.outcomes:
            continue
        blank = np.isnan(played.outcomes[outcome.name])
        gates = [each.name for each in design.outcomes if each is not outcome and each.name in played.outcomes]
        chances = {gate: _skip_chance(blank, played.outcomes[gate]) for gate in gates if blank.any()}
        if chances and min(chances.values()) < SKIP_RISK / len(chances):
            gate = min(chances, key=chances.__getitem__)
            found.append(_skip_concern(design, outcome.name, gate, blank, played.outcomes[gate] == 0))
    return found


def _skip_chance(blank: np.ndarray, gate: np.ndarray) -> float:
    """The chance of blanks following the gate's zeros so closely by luck; 1 if they do not follow them."""
    skipped, asked = blank[gate == 0], blank[np.abs(gate) > 0]
    if not len(skipped) or skipped.mean() < NEARLY_ALL:
        return 1.0
    if not len(asked):  # nobody was asked, so each blank is set against the toss of a coin
        return float(0.5 ** skipped.sum())
    if asked.mean() > 0.5:
        return 1.0
    return float(_chance_of_gap(*np.array([skipped.sum(), len(skipped), asked.sum(), len(asked)], dtype=float))) / 2


def _skip_concern(design: Design, name: str, gate: str, blank: np.ndarray, zero: np.ndarray) -> Concern:
    rows = np.flatnonzero(blank & zero)
    return Concern(
        "skip_logic",
        f"'{name}' is blank in {len(rows):,} of the {zero.sum():,} rows where '{gate}' is 0, as if the survey skipped "
        f"the question. Left as missing, those rows would drop out, and only rows whose '{gate}' is not 0 would count.",
        f"If those blanks mean 0, declare '{name}' to be 0 when '{gate}' is 0. If they are truly unknown, close the "
        "batch as it is.",
        rows,
        outcome_amendment(design, name, {"zero_when": gate}),
        f"Count a blank '{name}' as 0 when '{gate}' is 0",
    )


def undefined_values(design: Design, played: Played) -> list[Concern]:
    """Rows with results for which the objective or the guardrail cannot be worked out."""
    formulas = [design.formula, *([design.guard.formula] if design.guard else [])]
    return [
        Concern(
            "undefined",
            f"{formula} has no value for {len(rows):,} of the rows that have results, as happens with a division by 0 "
            "or the log of 0. They would drop out because of what their results were, which can mislead.",
            "Upload a correction if the values are wrong, or winsorise the outcome so that the formula has a value. "
            "To leave these rows out, close the batch as it is.",
            rows,
        )
        for formula in formulas
        if len(rows := np.flatnonzero(undefined(design, formula, played)))
    ]


def uneven_response(design: Design, played: Played, roster: Roster | None) -> list[Concern]:
    """Compares each treatment and the control with the rest, and each factor's low values with its high ones."""
    sheet, absent = played.sheet, np.full(len(played.sheet), np.nan)
    blank = np.any([np.isnan(played.outcomes.get(name, absent)) for name in design.needed_outcomes], axis=0)
    if blank.all() or not blank.any():
        return []
    units = results_of(sheet, 1.0 - blank, roster)
    count = np.bincount(units.entry, minlength=len(sheet.menu))
    kinds = _comparisons(design, sheet.menu, count)
    least, found = RESPONSE_RISK / len(kinds), []
    for sides in kinds:
        chance, rates = _compare(sides, units.value, units.entry, count, clustered=units.member_of is not None)
        if chance.min() * len(chance) < least:
            least, at = chance.min() * len(chance), int(chance.argmin())
            found = [_response_concern(sides, at, rates[:, at], blank, sheet.choice)]
    return found


@dataclass(frozen=True, eq=False)
class _Sides:
    """t comparisons, each between two sets of the menu's m entries."""

    members: sparse.csr_array  # (t, m) 1 for the entries on the first side
    among: np.ndarray  # (m,) bool: the second side is the rest of these
    names: Callable[[int], tuple[str, str]]

    def totals(self, by_entry: np.ndarray) -> np.ndarray:
        """(2, t) sums over each side."""
        first = self.members @ by_entry
        return np.array([first, by_entry[self.among].sum() - first])


def _comparisons(design: Design, menu: Menu, count: np.ndarray) -> list[_Sides]:
    control, everything = menu.arm == CONTROL, np.ones(len(menu), dtype=bool)

    def one(entry: int) -> tuple[str, str]:
        levels = zip(design.factors, menu.treatments[entry], strict=True)
        treatment = ", ".join(f"{factor.name} {level:,.10g}" for factor, level in levels)
        return "the control" if control[entry] else treatment, "the other treatments"

    kinds = [_Sides(sparse.eye_array(len(menu), format="csr"), everything, one)]
    if control.any():
        kinds.append(_Sides(sparse.csr_array(1.0 * control[None]), everything, lambda _: one(int(control.argmax()))))
    if count[~control].any():
        middles = np.average(menu.treatments[~control], axis=0, weights=count[~control])
        halves = sparse.csr_array(1.0 * ((menu.treatments < middles) & ~control[:, None]).T)
        names = [(f"the lower values of {factor.name}", "the higher ones") for factor in design.factors]
        kinds.append(_Sides(halves, ~control, names.__getitem__))
    return kinds


def _compare(
    sides: _Sides, share: np.ndarray, entry: np.ndarray, count: np.ndarray, clustered: bool
) -> tuple[np.ndarray, np.ndarray]:
    """(t,) chances of so wide a gap by luck, and (2, t) response rates. `share` is each unit's own rate."""
    sizes, answered = sides.totals(count), sides.totals(np.bincount(entry, share, len(count)))
    rates = answered / np.maximum(sizes, 1)
    wide = (sizes > 0).all(0) & (np.abs(rates[0] - rates[1]) >= LEAST_GAP) & (sizes.sum(0) > 2)
    chance = np.ones(len(wide))
    if not wide.any():
        return chance, rates
    # A cluster is worth as many independent rows as would make its rate vary as much as the clusters' rates do.
    worth = share.mean() * (1 - share.mean()) / share.var() if clustered else 1
    (a, b), (m, n) = worth * answered[:, wide], worth * sizes[:, wide]
    chance[wide] = _chance_of_gap(a, m, b, n)
    if clustered:
        # One lost village is no pattern, so the clusters' ranks must agree.
        ordered = np.sort(share)
        rank = (np.searchsorted(ordered, share) + np.searchsorted(ordered, share, "right")) / 2
        size = sizes[:, wide]
        means = sides.totals(np.bincount(entry, rank, len(count)))[:, wide] / size
        z = np.abs(means[0] - means[1]) / np.sqrt(rank.var() * (1 / size).sum(0))
        chance[wide] = np.maximum(chance[wide], 2 * ndtr(-z))
    return chance, rates


def _chance_of_gap(a: np.ndarray, m: np.ndarray, b: np.ndarray, n: np.ndarray) -> np.ndarray:
    """Two-sided, that a of m and b of n come from one rate: the likelihood ratio test, corrected for continuity."""
    rate = (a + b) / (m + n)
    expected = np.array([m * rate, m * (1 - rate), n * rate, n * (1 - rate)])
    excess = np.sign(a - expected[0]) * np.maximum(np.abs(a - expected[0]) - 0.5, 0)
    observed = np.maximum(expected + np.array([excess, -excess, -excess, excess]), 0)
    deviance = 2 * xlogy(observed, observed / np.maximum(expected, 1e-300)).sum(0)
    return 2 * ndtr(-np.sqrt(np.maximum(deviance, 0)))


def _response_concern(sides: _Sides, at: int, rates: np.ndarray, blank: np.ndarray, choice: np.ndarray) -> Concern:
    first, (name, others) = sides.members[[at]].toarray()[0] > 0, sides.names(at)
    worse = first if rates[0] < rates[1] else sides.among & ~first
    return Concern(
        "response",
        f"The response rate is {rates[0]:.0%} for {name} and {rates[1]:.0%} for {others}, a wider gap than chance "
        "would give. If the treatment affects who answers, comparing those who did can mislead.",
        "Follow up the rows that have no result, or upload a file that was left out. If a blank means that nothing "
        "happened, enter it as 0. Otherwise close the batch as it is.",
        np.flatnonzero(blank & worse[choice]),
    )
