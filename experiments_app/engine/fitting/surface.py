"""The response surface: a Gaussian process averaged over the hyperparameters that the results allow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .evidence import Evidence
from .process import SHIFT, Belief, Process

# Steering may lean on a prior: people choose ranges whose ends they expect to be worse than the middle.
STEERING = Belief(rough=False, length=0.4, dome=2.0)
# They are often wrong, so steering also allows for a slope or ridge that runs to a face, and for a steep end.
TRENDING = replace(STEERING, smooth=True, dome=1.5, tilt=1.0, bend=0.5)
STEEP_ENDED = replace(STEERING, smooth=True, tilt=0.7, ends=0.7)
# What a report asserts may lean on none of these: it allows kinks, and expects nothing of the shape.
CAUTIOUS = Belief(rough=True, length=0.6, dome=0.0)

# Lognormal priors, as (median, sd of the log).
LENGTH_SD = 0.6
AMPLITUDE_PRIOR = (0.4, 1.0)  # of the objective's spread: noise is often larger than the whole effect
SHIFT_PRIOR = (0.1, 2.0)  # likewise: usually slight, but a season can outweigh every treatment

MAX_STEPS = 12
LONGEST_STEP = 1.0  # in any log hyperparameter: the curvature says little about what lies further off
CLOSE_ENOUGH = 0.1  # log probability still to be gained, at which the search for the mode stops


@dataclass(frozen=True, eq=False)
class Surface:
    mode: Process  # at the likeliest hyperparameters
    samples: tuple[Process, ...]  # what is averaged: at other likely hyperparameters, or under other beliefs

    def mean(self, points: np.ndarray) -> np.ndarray:
        return np.mean([process.mean(points) for process in self.samples], axis=0)

    def control_mean(self) -> float:
        return sum(process.control_mean() for process in self.samples) / len(self.samples)

    def average(self, moments: Callable[[Process], tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        """The mean and sd, over the samples, of something whose mean and variance each process gives."""
        means, variances = zip(*map(moments, self.samples), strict=True)
        return np.mean(means, axis=0), np.sqrt(np.mean(variances, axis=0) + np.var(means, axis=0))


def fit_surface(
    evidence: Evidence, belief: Belief, pairs: int, rng: np.random.Generator, start: Sequence[float] | None = None
) -> Surface:
    """Find the hyperparameters' mode, from `start` if given, and sample opposite pairs from Laplace's approximation."""
    d = evidence.sites.shape[1]
    median = np.log([*[belief.length * np.sqrt(d)] * d, AMPLITUDE_PRIOR[0], SHIFT_PRIOR[0], 1])
    noise_sd = 1 / np.sqrt(2 * min(evidence.freedom, 200))
    sd = np.array([*[LENGTH_SD] * d, AMPLITUDE_PRIOR[1], SHIFT_PRIOR[1], noise_sd])
    theta = np.array(median if start is None else start)
    theta[SHIFT] = np.log(max(_spread_of_batches(evidence), SHIFT_PRIOR[0] / 2))
    mode, curvature = _climb(Process(evidence, belief, theta), median, sd)
    offsets = np.clip(rng.standard_normal((pairs, len(sd))), -2, 2) @ np.linalg.cholesky(np.linalg.inv(curvature)).T
    return Surface(mode, tuple(Process(evidence, belief, mode.theta + x) for x in np.vstack([offsets, -offsets])))


def _spread_of_batches(evidence: Evidence) -> float:
    """The sd of the shifts if the surface were flat. A search started lower can mistake a season for a peak."""
    rows = np.delete(np.arange(len(evidence.value)), [len(evidence.sites)] if evidence.has_control else [])
    root = evidence.variance[rows] ** -0.5
    return float(np.linalg.lstsq(evidence.shifts[rows] * root[:, None], evidence.value[rows] * root)[0].std())


def _climb(process: Process, median: np.ndarray, sd: np.ndarray) -> tuple[Process, np.ndarray]:
    """Newton's method on the log posterior. Gives the process at its mode, and the curvature there."""

    def height(candidate: Process) -> float:
        return candidate.log_likelihood - float((((candidate.theta - median) / sd) ** 2).sum()) / 2

    for _ in range(MAX_STEPS):
        gradient, information = process.slope()
        gradient, curvature = gradient - (process.theta - median) / sd**2, information + np.diag(sd**-2)
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step / 2 < CLOSE_ENOUGH:
            break
        step /= max(1, np.abs(step).max() / LONGEST_STEP)
        trials = (Process(process.evidence, process.belief, process.theta + part * step) for part in (1, 0.4, 0.1))
        better = next((trial for trial in trials if height(trial) > height(process)), None)
        if better is None:
            break
        process = better
    return process, curvature
