"""Worlds to simulate a study in: how participants answer each treatment, and what that is worth on average.

n counts treatments, d factors and q the equally likely values that stand for a number's distribution.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from ..design import Design
from ..fitting.rows import evaluate

NODES = 128  # q

Curve = Callable[[np.ndarray], np.ndarray]  # of (n, d) treatments, in the researcher's units
Luck = Callable[[], np.ndarray]  # (n,) fresh uniform numbers, which a cluster's members may share


class Truth(Protocol):
    def answer(self, treatments: np.ndarray, luck: Luck) -> dict[str, np.ndarray]: ...

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) the formula's mean and variance, over the answers for which it has a value."""
        ...


@dataclass(frozen=True, eq=False)
class Model:
    """Outcomes that are independent given the treatment, except that a gate of 0 makes what it guards 0."""

    design: Design
    rates: Mapping[str, Curve]  # (n,) of each binary outcome
    values: Mapping[str, Curve]  # (n, q) of each number
    gates: Mapping[str, str]

    def answer(self, treatments: np.ndarray, luck: Luck) -> dict[str, np.ndarray]:
        distinct, row = np.unique(treatments, axis=0, return_inverse=True)
        row, node = row.ravel(), (luck() * NODES).astype(int)
        answers = {name: (luck() < rate(distinct)[row]).astype(float) for name, rate in self.rates.items()}
        return self._gated(answers | {name: values(distinct)[row, node] for name, values in self.values.items()})

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        nodes = NODES if self.values else 1
        numbers = {name: values(treatments).ravel() for name, values in self.values.items()}
        rates = {name: np.repeat(rate(treatments), nodes) for name, rate in self.rates.items()}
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
