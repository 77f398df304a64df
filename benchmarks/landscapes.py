"""Response surfaces whose optimum is known, and the sizes of study that are run on them.

FAMILIES is the benchmark. FIELD_FAMILIES are further shapes that real studies meet, which keep tuning honest.
Points are (n, d) arrays in the unit cube; a shape takes one array per factor.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import qmc

BEND = 0.45  # each axis is raised to a power whose log is at most this far from 0
OVERSHOOT = 0.02  # probes are stretched this far past each face and clipped back, since optima often lie on one


class Family(NamedTuple):
    d: int
    shape: Callable[..., np.ndarray]


class Scenario(NamedTuple):
    participants: int
    batches: int
    noise: float  # sd, as a multiple of the landscape's range

    @property
    def sizes(self) -> list[int]:
        return [self.participants // self.batches] * self.batches


def paper(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The example in Feng, Huang and Wang's paper on BLiN, which peaks at (0.8, 0.7)."""
    return 1 - 0.5 * np.hypot(x - 0.8, y - 0.7) - 0.3 * np.hypot(x - 0.1, y - 0.1)


def _bell(x: np.ndarray, at: float, width: float) -> np.ndarray:
    return np.exp(-np.square((x - at) / width))


def _branin(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    u = 15 * x - 5
    valley = 15 * y - 5.1 * (u / (2 * np.pi)) ** 2 + 5 * u / np.pi - 6
    return -np.sqrt(valley**2 + (10 - 1.25 / np.pi) * np.cos(u) + 10)


def _hartmann(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    peaks = (  # height, steepness along each axis, place
        (1.0, (3, 10, 30), (0.3689, 0.1170, 0.2673)),
        (1.2, (0.1, 10, 35), (0.4699, 0.4387, 0.7470)),
        (3.0, (3, 10, 30), (0.1091, 0.8732, 0.5547)),
        (3.2, (0.1, 10, 35), (0.0381, 0.5743, 0.8828)),
    )
    points = np.column_stack([x, y, z])
    return np.sum([height * np.exp(-np.square(points - at) @ steep) for height, steep, at in peaks], axis=0)


def _saturating(x: np.ndarray, rate: float) -> np.ndarray:
    return -np.expm1(-rate * x)


FAMILIES = {
    "revenue": Family(1, lambda price: price * expit(8 * (0.4 - price))),
    "dose": Family(1, lambda dose: dose / (dose + 0.1) - 0.6 * dose),
    "two_peaks": Family(1, lambda x: 0.7 * _bell(x, 0.25, 0.15) + _bell(x, 0.78, 0.07)),
    "paper": Family(2, paper),
    "edge": Family(2, lambda x, y: 0.6 * x - 2 * (y - 0.35) ** 2),
    "branin": Family(2, _branin),
    "hartmann": Family(3, _hartmann),
    "sparse": Family(4, lambda a, b, c, _: -((a - 0.65) ** 2 + 0.6 * (b - 0.3) ** 2 + 0.05 * (c - 0.5) ** 2)),
}

FIELD_FAMILIES = {
    "plateau": Family(1, lambda x: np.minimum(x / 0.4, 1) - 0.25 * x),
    "threshold": Family(1, lambda x: expit(40 * (x - 0.55)) - 0.7 * x),
    "jump_at_zero": Family(1, lambda x: (0.34 + 0.3 * (x > 0.01) + 0.25 * _saturating(x, 4)) * (1 - 0.6 * x)),
    "monotone": Family(1, lambda x: _saturating(x, 2)),
    "skewed": Family(1, lambda x: x * np.exp(-7 * x)),
    "ridge": Family(2, lambda x, y: _bell(y, 0.15 + 0.7 * x, 0.25) * (1 - 1.2 * (x - 0.65) ** 2)),
    "corner": Family(2, lambda x, y: x + 0.6 * y + 0.5 * x * y),
    "fertiliser": Family(2, lambda n, p: _saturating(n, 4) * _saturating(p, 6) - 0.4 * n - 0.3 * p),
    "price_and_offer": Family(2, lambda price, offer: (price - 0.25 * offer) * expit(2 - 6 * price + 2.5 * offer**0.5)),
    "face": Family(3, lambda x, y, z: 0.5 * x - 2 * (y - 0.3 - 0.3 * x) ** 2 - (z - 0.7) ** 2),
    "limiting": Family(3, lambda x, y, z: np.minimum(np.minimum(2 * x, 1.4 * y), 1) - 0.3 * (x + y) - 0.1 * z),
    "five": Family(5, lambda a, b, c, d, _: _bell(a, 0.3, 0.4) * _bell(b, 0.7, 0.5) + 0.25 * c - (d - 0.4) ** 2),
    "six": Family(
        6, lambda a, b, c, d, e, _: _saturating(a, 5) - 0.6 * a - 2 * (b - 0.4 - 0.3 * c) ** 2 + 0.3 * c - 0.2 * d * e
    ),
}

SCENARIOS = {"noisy": Scenario(3000, 5, 2.0), "clear": Scenario(3000, 5, 0.7), "plots": Scenario(240, 3, 0.2)}


@cache
def _probes(d: int) -> np.ndarray:
    return qmc.Sobol(d, seed=0).random_base2(16)


class Landscape:
    """A family whose axes the seed has mirrored, reordered and bent, scaled to run from 0 to 1."""

    def __init__(self, family: Family, seed: int) -> None:
        self.d, self.shape = family
        rng = np.random.default_rng([seed, self.d])
        self.powers = np.exp(rng.uniform(-BEND, BEND, self.d))
        self.mirrored = rng.random(self.d) < 0.5
        self.order = rng.permutation(self.d)

        reaching = np.clip((1 + 2 * OVERSHOOT) * _probes(self.d) - OVERSHOOT, 0, 1)
        heights = self._unscaled(reaching)
        self.floor, self.span = heights.min(), np.ptp(heights)
        self.optimum = reaching[heights.argmax()].copy()
        self.uniform_gap = float(1 - self(_probes(self.d)).mean())  # what a random treatment loses

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return (self._unscaled(np.atleast_2d(points)) - self.floor) / self.span

    def _unscaled(self, points: np.ndarray) -> np.ndarray:
        turned = np.where(self.mirrored, 1 - points, points)[:, self.order]
        return self.shape(*(turned.clip(0, 1) ** self.powers).T)
