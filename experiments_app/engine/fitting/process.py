"""A Gaussian process over the evidence, for one setting of its hyperparameters.

A measurement is the surface at its site (or the control's own level), plus its batches' shifts, plus noise.
`theta` holds logs: of a length scale per factor, then of the surface's amplitude, the sd of a batch's shift, and a
correction to the noise's sd. p counts points asked about; s and r are as in evidence.py.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack
from scipy.spatial.distance import cdist

from .evidence import Evidence

AMPLITUDE, SHIFT, NOISE = -3, -2, -1
LEVEL_VARIANCE = 25.0  # of the surface's level and the control's: wide enough to leave both to the data
JITTER = 1e-9  # of the prior variance: keeps the covariance positive definite in floating point


@dataclass(frozen=True)
class Belief:
    """What is assumed of a response surface before any results."""

    rough: bool  # Matérn 1/2 if so, else Matérn 3/2
    length: float  # the median length scale, over the root of the number of factors
    dome: float  # how much worse the ends of the ranges are expected to be than the middle, in amplitudes
    smooth: bool = False  # Matérn 5/2 in place of 3/2
    tilt: float = 0.0  # the sd of a straight-line trend over the whole space, in amplitudes
    bend: float = 0.0  # likewise, of a quadratic trend, interactions included
    ends: float = 0.0  # how much faster the surface changes at the ends of a range than in the middle


class Process:
    def __init__(self, evidence: Evidence, belief: Belief, theta: np.ndarray) -> None:
        self.evidence, self.belief, self.theta = evidence, belief, theta
        self.lengths = np.exp(theta[:AMPLITUDE])
        self._amplitude, self._shift, self._noise = np.exp(2 * theta[AMPLITUDE:])  # all three as variances
        s = self._s = len(evidence.sites)
        self._shared = self._shift / evidence.shifts.shape[1]  # the variance of the batches' average shift

        self._kernel, self._decay, self._distance = self._prior(evidence.sites, evidence.sites)
        self._levels = np.zeros((len(evidence.value), 2))
        self._levels[:s, 0], self._levels[s : s + evidence.has_control, 1] = 1, 1
        loadings = np.hstack([np.sqrt(LEVEL_VARIANCE) * self._levels, np.sqrt(self._shift) * evidence.shifts])
        covariance = loadings @ loadings.T.copy()
        covariance[:s, :s] += self._kernel
        jitter = JITTER * (self._amplitude + self._shift + 1)
        covariance.flat[:: len(covariance) + 1] += self._noise * evidence.variance + jitter
        self._root, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The covariance of the results is not positive definite.")

        self._control_prior = evidence.value[s] if evidence.has_control else 0.0
        residual = evidence.value - self._control_prior * self._levels[:, 1]
        residual[:s] -= self._domes(evidence.sites).sum(1)
        self._weights = lapack.dpotrs(self._root, residual, lower=True)[0]
        self.log_likelihood = float(-0.5 * residual @ self._weights - np.log(self._root.diagonal()).sum())
        # (r, 2) covariance of the measurements with the surface's level and the control's, in an average batch
        self._with_levels = LEVEL_VARIANCE * self._levels + self._shared * evidence.shifts.sum(1)[:, None]

    def _warped(self, points: np.ndarray) -> np.ndarray:
        """Coordinates about the middle, pulled apart at the ends and pressed together between them."""
        x, ends = points - 0.5, self.belief.ends
        return x * (1 + 4 * ends * x * x) / (1 + ends / 2) if ends else x

    def _trends(self, points: np.ndarray) -> np.ndarray:
        """A column for each term of the trend, scaled by its prior sd."""
        x, belief = 2 * points - 1, self.belief
        terms = belief.tilt * x
        if belief.bend:
            terms = np.hstack([terms, belief.bend * (x[:, None] * x[:, :, None]).reshape(len(x), -1)])
        return terms * np.sqrt(self._amplitude / len(self.lengths))

    def _prior(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The surface's covariance between two sets of points, with the Matérn part's decay and distances."""
        kernel, decay, distance = self._matern(a, b)
        if self.belief.tilt or self.belief.bend:
            kernel = kernel + self._trends(a) @ self._trends(b).T
        return kernel, decay, distance

    def _prior_variance(self, points: np.ndarray) -> np.ndarray:
        return self._amplitude + (self._trends(points) ** 2).sum(1)

    def _matern(self, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        stretch = (1 if self.belief.rough else np.sqrt(5 if self.belief.smooth else 3)) / self.lengths
        distance = cdist(self._warped(a) * stretch, self._warped(b) * stretch)
        decay = np.subtract(2 * self.theta[AMPLITUDE], distance)
        np.exp(decay, out=decay)
        if self.belief.rough:
            return decay, decay, distance
        kernel = (distance / 3 + 1) * distance + 1 if self.belief.smooth else distance + 1
        kernel *= decay
        return kernel, decay, distance

    @property
    def _relevance(self) -> np.ndarray:
        """Near 1 for a factor that matters, and near 0 for one whose length scale is long."""
        return 1 / np.sqrt(1 + self.lengths**2 / (len(self.lengths) * self.belief.length**2))

    def _domes(self, points: np.ndarray) -> np.ndarray:
        """(p, d) each factor's part of the prior mean."""
        depth = self.belief.dome * np.sqrt(self._amplitude / len(self.lengths)) * self._relevance
        squares, ends = 4 * (points - 0.5) ** 2, self.belief.ends
        return -depth * squares * (1 + ends / 2 * (squares - 1))

    def slope(self) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood's gradient in theta, and its average information, which stands in for its curvature."""
        evidence, s, weights = self.evidence, self._s, self._weights
        half = lapack.dpotri(self._root, lower=True)[0].T  # one triangle of the inverse
        inverse = half + half.T
        inverse.flat[:: len(inverse) + 1] /= 2
        x = self._warped(evidence.sites) / self.lengths
        # The kernel's derivative in a log length is `rate` times the squared difference of x along that axis.
        if self.belief.rough:
            rate = np.divide(self._decay, self._distance, out=np.zeros((s, s)), where=self._distance > 1e-9)
        else:
            rate = (5 / 3 * (1 + self._distance) if self.belief.smooth else 3) * self._decay
        w, both = weights[:s, None], inverse[:s, :s] * rate

        pushed = np.zeros((len(weights), len(self.theta)))  # each derivative of the covariance, times the weights
        pushed[:s, :AMPLITUDE] = x**2 * (rate @ w) - 2 * x * (rate @ (x * w)) + rate @ (x**2 * w)
        pushed[:s, AMPLITUDE] = 2 * self._kernel @ weights[:s]
        pushed[:, SHIFT] = 2 * self._shift * evidence.shifts @ (weights @ evidence.shifts)
        pushed[:, NOISE] = 2 * self._noise * evidence.variance * weights
        traces = 2 * np.append(
            both.sum(1) @ x**2 - (x * (both @ x)).sum(0),
            [
                np.einsum("ij,ij->", inverse[:s, :s], self._kernel),
                self._shift * (evidence.shifts * (inverse @ evidence.shifts)).sum(),
                self._noise * inverse.diagonal() @ evidence.variance,
            ],
        )
        domes, lifted = self._domes(evidence.sites), np.zeros_like(pushed)  # each derivative of the prior mean
        lifted[:s, :AMPLITUDE], lifted[:s, AMPLITUDE] = domes * (self._relevance**2 - 1), domes.sum(1)
        gradient = (weights @ pushed - traces) / 2 + weights @ lifted
        return gradient, pushed.T @ inverse @ pushed / 2 + lifted.T @ inverse @ lifted

    def mean(self, points: np.ndarray) -> np.ndarray:
        return self._mean(points, self._prior(points, self.evidence.sites)[0])

    def _mean(self, points: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        level = self._weights @ self._with_levels[:, 0]
        return level + self._domes(points).sum(1) + kernel @ self._weights[: self._s]

    @property
    def signal(self) -> float:
        """The surface's variance over the variance of all the results' mean: near 0 while they can show nothing."""
        return float(self._amplitude / self._noise * (1 / self.evidence.variance[: self._s]).sum())

    def control_mean(self) -> float:
        return float(self._control_prior + self._weights @ self._with_levels[:, 1])

    def shifts(self) -> np.ndarray:
        """Each batch's estimated shift from the average batch."""
        shifts = self._shift * self._weights @ self.evidence.shifts
        return shifts - shifts.mean()

    def shift_variances(self) -> np.ndarray:
        """The variance of each of those estimates."""
        loadings = self.evidence.shifts - self.evidence.shifts.mean(1, keepdims=True)
        explained = blas.dtrsm(self._shift, self._root, loadings, lower=True)
        return np.maximum(self._shift - self._shared - (explained**2).sum(0), 0)

    def prior_covariance(self, points: np.ndarray) -> np.ndarray:
        """(p, p) of the surface about its level, before any results."""
        return self._prior(points, points)[0]

    def _explained(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means at the points, then the control; and (r, p + 1) columns whose products are the variance explained."""
        kernel = self._prior(points, self.evidence.sites)[0]
        cross = np.empty((len(points) + 1, len(self._weights)))
        cross[:-1], cross[-1] = self._with_levels.T
        cross[:-1, : self._s] += kernel
        explained = blas.dtrsm(1.0, self._root, cross.T, lower=True, overwrite_b=True)
        return np.append(self._mean(points, kernel), self.control_mean()), explained

    def marginal(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(p + 1,) means and variances, at the points and then the control."""
        mean, explained = self._explained(points)
        prior = LEVEL_VARIANCE + self._shared + np.append(self._prior_variance(points), 0)
        return mean, np.maximum(prior - (explained**2).sum(0), 0)

    def joint(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(p + 1,) means and their covariance, at the points and then the control."""
        mean, explained = self._explained(points)
        covariance = self._shared - explained.T @ explained
        covariance[:-1, :-1] += self._prior(points, points)[0] + LEVEL_VARIANCE
        covariance[-1, -1] += LEVEL_VARIANCE
        covariance.flat[:: len(covariance) + 1] += JITTER * (self._amplitude + self._shift + LEVEL_VARIANCE)
        return mean, covariance

    def against_first(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(p,) means and variances of each point's lead over the first."""
        mean, explained = self._explained(points)
        variance = self._prior_variance(points)
        prior = variance + variance[0] - 2 * self._prior(points, points[:1])[0][:, 0]
        return mean[:-1] - mean[0], np.maximum(prior - ((explained[:, :-1] - explained[:, :1]) ** 2).sum(0), 0)
