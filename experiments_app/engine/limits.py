"""What no design can beat, and what the classic rule guarantees.

These are worst cases at unit noise and slope, with loose constants: they rule designs out and never suggest a size.
Theorems 1 to 3 are those of "Batched Lipschitz Bandits"; 15.1 is from Lattimore and Szepesvári's "Bandit Algorithms".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from .shapes import Shape

MAX_PROBES = 5_000_000  # points at one edge length, which bounds the memory that zooming numbers take


def _rate(participants: int, factors: int, batches: int) -> float:
    epsilon = 1 / (factors + 2)
    return float(participants ** ((1 - epsilon) / (1 - epsilon**batches)))


def least_regret_with_fixed_batches(participants: int, factors: int, batches: int) -> float:
    """Theorem 2: on some surface every policy loses this much, if the batches' sizes are set in advance."""
    return _rate(participants, factors, batches) / (32 * math.exp(1 / 16))


def least_regret_with_adaptive_batches(participants: int, factors: int, batches: int) -> float:
    """Theorem 3: the same, if each batch is sized after seeing the last."""
    return _rate(participants, factors, batches) / (256 * batches**2)


def balanced_batch_ends(participants: int, factors: int, batches: int) -> list[float]:
    """The running totals at which every batch costs the same in the worst case."""
    epsilon = 1 / (factors + 2)
    return [participants ** ((1 - epsilon**j) / (1 - epsilon**batches)) for j in range(1, batches + 1)]


def batches_needed(participants: int, factors: int, within: float) -> int:
    """Corollary 1: the fewest fixed batches whose bound is within this factor, above 1, of unlimited batches'."""
    inner = (factors + 1) * math.log(participants) / ((factors + 2) * math.log(within)) + 1
    return max(1, math.ceil(math.log(inner) / math.log(factors + 2)))


@dataclass(frozen=True)
class Guarantee:
    regret: float
    failure_chance: float
    batches: int  # the cap, before the clean-up batch


def classic_guarantee(participants: int, zooming_dimension: float) -> Guarantee:
    """Theorem 1."""
    exponent = (zooming_dimension + 1) / (zooming_dimension + 2)
    return Guarantee(
        regret=528 * participants**exponent * math.log(participants),
        failure_chance=2 / participants**6,
        batches=math.ceil(1 + math.log2(participants) / (zooming_dimension + 2)),
    )


def classic_regret_bound(participants: int, zooming: Sequence[int]) -> float:
    """Lemma 4, for a surface with these zooming numbers at edges 1, 1/2, 1/4 and so on."""
    edges = 0.5 ** np.arange(len(zooming))
    narrowing = np.cumsum(np.asarray(zooming) * 256 * math.log(participants) / edges)
    return float(np.min(narrowing + 16 * edges * participants))


def zooming_numbers(shape: Shape, factors: int, peak: float, levels: int) -> list[int]:
    """At edges r = 1, 1/2, 1/4 and so on, how many cubes lie wholly within 16r of the peak.

    A cube is judged at its corners and the points halfway between them. The shape must be 1-Lipschitz in the maximum
    norm, for then only the parts of a cube that counts can count. The list ends early if there are too many to probe.
    """
    halves = np.array(list(product((0, 0.5), repeat=factors)))
    probes = np.array(list(product((0, 0.5, 1), repeat=factors)))
    corners, numbers = np.zeros((1, factors)), []
    for edge in 0.5 ** np.arange(levels):
        lowest = shape((corners[:, None] + edge * probes).reshape(-1, factors)).reshape(len(corners), -1).min(1)
        corners = corners[peak - lowest <= 16 * edge]
        numbers.append(len(corners))
        if len(corners) * len(halves) * len(probes) > MAX_PROBES:
            break
        corners = (corners[:, None] + edge * halves).reshape(-1, factors)
    return numbers


def zooming_slope(zooming: Sequence[int]) -> float:
    """How fast the zooming numbers grow over the last two halvings: 0 for a sharp peak, d for a plain.

    The zooming dimension as printed is d for every surface, because every cube counts while r is 1/16 or more.
    """
    return math.log2(zooming[-1] / zooming[-3]) / 2


def least_regret_of_arms(participants: int, arms: int) -> float:
    """Theorem 15.1: some means make every trial of this many arms lose this much."""
    if not 0 < arms - 1 <= participants:
        raise ValueError("The bound needs at least two arms, and no more than one arm beyond the participants.")
    return math.sqrt((arms - 1) * participants) / 27


def normal_divergence(means: ArrayLike, other_means: ArrayLike, noise: float = 1) -> np.ndarray:
    """The Kullback-Leibler divergence of one play of each arm, under normal noise with this sd."""
    return np.subtract(means, other_means) ** 2 / (2 * noise**2)


def divergence(expected_plays: ArrayLike, per_play: ArrayLike) -> float:
    """Lemma 15.1: how far apart a whole study's data are under two surfaces. Plays are expected under the first."""
    return float(np.sum(np.multiply(expected_plays, per_play)))


def least_error_sum(total_divergence: float) -> float:
    """Bretagnolle and Huber: any test between the two surfaces has error rates that sum to at least this."""
    return math.exp(-total_divergence) / 2
