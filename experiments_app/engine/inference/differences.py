"""Plain differences of means between arms that were randomised together. n counts results, or clusters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..design import Design
from ..fitting.rows import binary_step, evaluate, results_of, working_unit
from ..sheet import Played, Roster

LEAST_FREEDOM = 3  # strata that leave fewer degrees of freedom than this are ignored, which only widens the interval


@dataclass(frozen=True)
class Difference:
    estimate: float
    sd: float
    freedom: float

    def interval(self) -> dict[str, float]:
        reach = float(stdtrit(self.freedom, 0.975) * self.sd)
        return {"estimate": self.estimate, "low": self.estimate - reach, "high": self.estimate + reach}

    @classmethod
    def pooled(cls, parts: Sequence["Difference"], weights: Sequence[float]) -> "Difference":
        """A weighted mean, with Satterthwaite's degrees of freedom."""
        shares = np.divide(weights, sum(weights))
        estimates, sds, freedoms = np.array([(part.estimate, part.sd, part.freedom) for part in parts]).T
        sd = math.hypot(*shares * sds)
        freedom = 1 / ((shares * sds / sd) ** 4 / freedoms).sum() if sd else freedoms.sum()
        return cls(float(shares @ estimates), sd, float(freedom))


@dataclass(frozen=True, eq=False)
class Arms:
    """One batch's results for one formula."""

    value: np.ndarray  # (n,)
    entry: np.ndarray  # (n,) index into the menu
    stratum: np.ndarray  # (n,)
    step: float  # how far one binary answer moves a result; 0 if the outcomes are not binary

    @classmethod
    def of(cls, design: Design, formula: str, sign: int, played: Played, roster: Roster | None) -> "Arms":
        values = sign * evaluate(design, formula, played.sheet.treatments, played.outcomes)
        results = results_of(played.sheet, values, roster)
        entry = results.entry
        stratum = np.zeros_like(entry) if roster is None or roster.stratum is None else results.shared(roster.stratum)
        return cls(results.value, entry, stratum, binary_step(design, formula) * len(entry) / max(results.rows, 1))

    def difference(self, first: np.ndarray, second: np.ndarray, *, even: bool = False) -> Difference | None:
        """Between two sets of the menu's entries, given as marks. None unless each has two results.

        `even` says that the two had equal shares, so that their skews cancel.
        """
        among = (first | second)[self.entry]
        value, arm = self.value[among], first[self.entry[among]].astype(int)
        count = np.bincount(arm, minlength=2)
        if count.min() < 2:
            return None
        unit = working_unit(value)
        variance, freedom = _variance(value / unit, arm, np.unique(self.stratum[among], return_inverse=True)[1])
        # As if one more binary answer in each arm had gone the other way: a run of zeros is not certainty.
        variance += float(((self.step / unit / count) ** 2).sum())
        means = np.bincount(arm, value) / count
        if not (even or self.step):
            variance += _unseen_tail((value - means[arm]) / unit) * float(np.ptp(1 / count)) ** 2
        return Difference(float(means[1] - means[0]), float(np.sqrt(variance) * unit), freedom)


def _unseen_tail(residual: np.ndarray) -> float:
    """The square of a rare large result, which a small arm may have missed. About 0 for normal results."""
    squares = residual**2
    return max(float(squares @ squares / squares.sum() - 3 * squares.mean()), 0) if squares.any() else 0


def _variance(value: np.ndarray, arm: np.ndarray, stratum: np.ndarray) -> tuple[float, float]:
    """Of the difference between the arms' means, with its degrees of freedom. Without strata this is Welch's."""
    count, size = np.bincount(arm), np.bincount(stratum)
    left = len(value) - len(size) - 1
    offset = arm - (np.bincount(stratum, arm) / size)[stratum]
    if len(size) > 1 and (left < LEAST_FREEDOM or not offset.any()):
        return _variance(value, arm, np.zeros_like(stratum))
    untreated = value - arm * (offset @ value) / (offset @ offset)
    level = np.bincount(stratum, untreated) / size
    squares = np.bincount(arm, (untreated - level[stratum]) ** 2) * (len(value) - 2) / left
    by_arm = squares / (count - 1) / count
    # Odd numbers and missing results leave a stratum uneven between the arms, so some of its level gets through.
    uneven = np.bincount(stratum, np.where(arm, 1 / count[1], -1 / count[0]))
    between = float(((uneven * (level - untreated.mean())) ** 2).sum())
    welch = by_arm.sum() ** 2 / (by_arm**2 / (count - 1)).sum() if by_arm.any() else left
    return float(by_arm.sum()) + between, float(min(welch, left))
