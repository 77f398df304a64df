"""Worlds to simulate a study in: how participants answer each treatment, and what that is worth on average.

n counts treatments, d factors and q the equally likely values that stand for a number's distribution.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from ..design import Design, DesignError
from ..fitting.rows import evaluate

NODES = 128  # q
LARGEST_SIMULATED = 1e70  # a float can hold its fourth power

Curve = Callable[[np.ndarray], np.ndarray]  # of (n, d) treatments, in the researcher's units
Scatter = Callable[[np.ndarray, np.ndarray], np.ndarray]  # a number's value, from its mean and which of the q it is
Luck = Callable[[], np.ndarray]  # a fresh uniform number for each row, which a cluster's members may share


class Truth(Protocol):
    def answer(self, treatments: np.ndarray, choice: np.ndarray, luck: Luck) -> dict[str, np.ndarray]:
        """Each outcome for rows that were given these choices among the treatments."""
        ...

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the formula's mean and variance, over the answers for which it has a value."""
        ...


@dataclass(frozen=True, eq=False)
class Model:
    """Outcomes that are independent given the treatment, except that a gate of 0 makes what it guards 0."""

    design: Design
    means: Mapping[str, Curve]  # of every outcome
    scatters: Mapping[str, Scatter]  # of those that are numbers
    gates: Mapping[str, str]

    def answer(self, treatments: np.ndarray, choice: np.ndarray, luck: Luck) -> dict[str, np.ndarray]:
        answers, node = {}, (luck() * NODES).astype(int)
        for name, curve in self.means.items():
            mean, scatter = curve(treatments)[choice], self.scatters.get(name)
            answers[name] = scatter(mean, node) if scatter else (luck() < mean).astype(float)
        return self._gated(answers)

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes = NODES if self.scatters else 1
        rates = {name: np.repeat(curve(treatments), nodes) for name, curve in self.means.items()}
        node = np.tile(np.arange(nodes), len(treatments))
        numbers = {name: scatter(rates.pop(name), node) for name, scatter in self.scatters.items()}
        repeated, weights, results = np.repeat(treatments, nodes, axis=0), [], []
        for pattern in product((0.0, 1.0), repeat=len(rates)):
            answers, weight = dict(numbers), np.ones(len(repeated))
            for (name, rate), yes in zip(rates.items(), pattern, strict=True):
                answers[name], weight = np.full(len(rate), yes), weight * (rate if yes else 1 - rate)
            weights.append(weight)
            results.append(evaluate(self.design, formula, repeated, self._gated(answers)))
        owner = np.tile(np.repeat(np.arange(len(treatments)), nodes), len(weights))
        return weighted_moments(owner, np.concatenate(results), np.concatenate(weights))

    def _gated(self, answers: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        for name, gate in [*self.gates.items()] * len(self.gates):  # repeated, since one skip can lead to another
            if name in answers and gate in answers:
                answers[name] = np.where(answers[gate] == 0, 0.0, answers[name])
        return answers


def weighted_moments(owner: np.ndarray, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each owner's values; NaN if it has none."""
    weights, values = np.where(np.isnan(values), 0, weights), np.nan_to_num(values)
    if np.abs(values).max(initial=0) > LARGEST_SIMULATED:
        raise DesignError({"level": "A formula gives numbers too large to simulate at these levels. Look for a power."})
    total = np.bincount(owner, weights)
    total = np.where(total > 0, total, np.nan)
    mean = np.bincount(owner, weights * values) / total
    return mean, np.bincount(owner, weights * (values - mean[owner]) ** 2) / total


def is_control(design: Design, treatments: np.ndarray) -> np.ndarray:
    return np.all(treatments == design.control_treatment, axis=1)


def within_ranges(design: Design, treatments: np.ndarray) -> np.ndarray:
    """The nearest treatments inside the factors' ranges, which a control may lie outside."""
    lowest, highest = np.array([factor.bounds for factor in design.factors]).T
    return np.clip(treatments, lowest, highest)
