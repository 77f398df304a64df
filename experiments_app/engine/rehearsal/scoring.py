"""How good a recommendation is, under a truth that is known."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design import Design, DesignError
from ..geometry.partition import Partition, offsets
from ..geometry.space import Space
from .truths import Truth

POINTS = 1024  # stand for all the treatments
OVERSAMPLING = (1, 16, 256)  # times as many are tried, in turn, while constraints rule out most of them
REACHES = (0.25, 0.1, 0.04, 0.015, 0.005)  # of each range: the search for the best looks this far, in turn
CLOUD = 96  # points tried at each of those
ROUNDING = 1e-9  # relative: a smaller difference between two means is float error


def all_treatments(design: Design) -> np.ndarray:
    """Distinct allowed treatments, spread evenly over the space and taking in its corners."""
    space = Space.of(design)
    whole = Partition.whole(space)
    for times in OVERSAMPLING:
        treatments = whole.samples(POINTS * times)[0]
        treatments = treatments[space.allowed(treatments)]
        if 4 * len(treatments) >= POINTS:
            break
    return np.unique(treatments[: 2 * POINTS] if len(treatments) else whole.representatives, axis=0)


@dataclass(frozen=True, eq=False)
class Yardstick:
    """Heights are the objective's mean, signed so that more is better."""

    design: Design
    truth: Truth
    everywhere: np.ndarray
    top: float  # of the best allowed treatment, or control, that meets the guardrail
    average: float  # of a treatment picked at random
    noise: float  # the objective's sd at the best

    @classmethod
    def of(cls, design: Design, truth: Truth, everywhere: np.ndarray) -> "Yardstick":
        space, heights = Space.of(design), design.sign * truth.moments(design.formula, everywhere)[0]
        if np.isnan(heights).all():
            raise DesignError({"level": "The objective has no value at these levels. Look for a log of 0 or less."})

        def best_of(treatments: np.ndarray, known: np.ndarray | None = None) -> np.ndarray:
            height = design.sign * truth.moments(design.formula, treatments)[0] if known is None else known
            margin = np.minimum(_margin(design, truth, treatments), 0)
            return treatments[np.lexsort((-height, -margin, ~space.allowed(treatments)))[:1]]

        best = best_of(everywhere, heights)
        all_tried = math.prod(factor.count or math.inf for factor in design.factors) <= len(everywhere)
        for turn, reach in enumerate(() if all_tried else REACHES):
            near = space.deliverable(space.unit(best) + reach * offsets(CLOUD, space.d, turn))
            best = best_of(np.vstack([best, near]))
        if design.control_treatment is not None:
            best = best_of(np.vstack([best, design.control_treatment]))
        mean, variance = truth.moments(design.formula, best)
        top, average = float(design.sign * mean[0]), float(np.nanmean(heights))
        return cls(design, truth, everywhere, top, average, float(np.sqrt(variance[0])))

    def closeness(self, recommended: Mapping[str, float] | None, tolerance: float | None) -> dict[str, Any]:
        """A study that recommends nothing leaves the choice to chance."""
        design, height, unsafe = self.design, self.average, False
        if recommended:
            treatment = np.array([[recommended[factor.name] for factor in design.factors]])
            height = np.nan_to_num(design.sign * self.truth.moments(design.formula, treatment)[0][0], nan=height)
            unsafe = bool(_margin(design, self.truth, treatment)[0] < 0)
        gap, at_stake = (
            float(x) if x > ROUNDING * abs(self.top) else 0.0 for x in self.top - np.r_[height, self.average]
        )
        return {
            "gap": gap,
            "gap_share": gap / at_stake if at_stake else None,
            "within_tolerance": None if tolerance is None else gap <= tolerance and not unsafe,
            "unsafe": unsafe if design.guard else None,
        }


def _margin(design: Design, truth: Truth, treatments: np.ndarray) -> np.ndarray:
    """0 or more where the guardrail, if there is one, is met."""
    if not (guard := design.guard):
        return np.zeros(len(treatments))
    return guard.sign * (truth.moments(guard.formula, treatments)[0] - guard.limit)
