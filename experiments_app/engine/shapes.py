"""Surfaces to simulate studies on: each gives the mean result at (n, d) points of the unit cube."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

Shape = Callable[[np.ndarray], np.ndarray]

PAPER_OPTIMUM = np.array([0.8, 0.7])


def paper_example(points: np.ndarray) -> np.ndarray:
    """Section 6 of "Batched Lipschitz Bandits"."""
    return 1 - 0.5 * np.hypot(*(points - PAPER_OPTIMUM).T) - 0.3 * np.hypot(*(points - 0.1).T)


@dataclass(frozen=True, eq=False)
class Needles:
    """Cones of slope 1, in the maximum norm, standing on a plain."""

    plain: float
    tips: np.ndarray  # (k, d)
    heights: np.ndarray  # (k,)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        value = np.full(len(points), self.plain)
        for tip, height in zip(self.tips, self.heights, strict=True):
            value = np.maximum(value, height - np.abs(points - tip).max(1))
        return value


def fixed_batch_needles(factors: int, per_axis: int, tallest: int) -> Needles:
    """Theorem 2's instances: a needle in each cube of a grid. The first stands out, unless another is the tallest."""
    tips, edge = _grid(factors, per_axis), 1 / per_axis
    heights = np.full(len(tips), 5 / 8 * edge)
    heights[tallest] = 7 / 8 * edge
    heights[0] = 3 / 4 * edge
    return Needles(edge / 2, tips, heights)


def adaptive_batch_needles(participants: int, factors: int, batches: int, world: int, needle: int = 0) -> Needles:
    """Theorem 3's worlds, from 1: a faint needle that they share, and in all but the last a taller one of their own."""
    epsilon = 1 / (factors + 2)
    ends = participants ** ((1 - epsilon ** np.arange(batches)) / (1 - epsilon**batches))
    edges = 1 / (ends**epsilon * batches)
    plain, shared = edges[0] / 2, np.ones((1, factors))
    if world == batches:
        return Needles(plain, shared, np.array([plain + edges[-1] / 16]))
    edge = edges[world - 1]
    own = 1 - edge * np.array(np.unravel_index(needle + 1, [int(1 / edge + 1e-9) + 1] * factors))
    return Needles(plain, np.vstack([shared, own]), plain + (edges[-1] + np.array([0, edge])) / 16)


@dataclass(frozen=True, eq=False)
class Arms:
    """A mean for each of a few evenly spaced values of one factor."""

    means: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.means[np.rint(points[:, 0] * (len(self.means) - 1)).astype(int)]


def confusable_arms(participants: int, arms: int, neglected: int) -> tuple[Arms, Arms]:
    """Theorem 15.1's pair: the first arm leads in one, and the arm that a policy neglects leads in the other."""
    gap = math.sqrt((arms - 1) / (4 * participants))
    first = gap * (np.arange(arms) == 0)
    return Arms(first), Arms(first + 2 * gap * (np.arange(arms) == neglected))


def _grid(factors: int, per_axis: int) -> np.ndarray:
    return (np.array(list(product(range(per_axis), repeat=factors))) + 0.5) / per_axis


def _hill(points: np.ndarray, top: np.ndarray, width: np.ndarray) -> np.ndarray:
    return np.exp(-(((points - top) / width) ** 2).mean(1) / 2)


def random_curve(kind: str, factors: int, rng: np.random.Generator) -> Shape:
    """A curve that field studies meet, with its peak or bend placed at random. Its level and scale are arbitrary."""
    place, stretch = rng.uniform(0.1, 0.9, factors), rng.uniform(0.75, 1.25, factors)
    curves: dict[str, Shape] = {
        "peak": lambda points: _hill(points, place, 0.3 * stretch),
        "sharp": lambda points: _hill(points, place, 0.08 * stretch),
        "rising": lambda points: (1 - 0.8 * np.exp(-points / (place / 2))).prod(1),
        "falling": lambda points: -np.tanh((points - (0.1 + 0.8 * place)) / (0.3 * stretch)).mean(1),
        "flat": lambda points: np.zeros(len(points)),
    }
    return curves[kind]
