"""Rows reduced to (batch, treatment) means, each with a variance. Nothing after this step sees a row.

k counts cells and d factors. Means are signed so that more is better, and standardised.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from .design import Design
from .sheet import CONTROL, History, Played
from .space import Space

MAX_CELLS = 4096  # a longer menu, in which nearly every row has its own treatment, is pooled on a grid of this size
ENOUGH_REPEATS = 60  # degrees of freedom that give the noise's sd to about a tenth
NEIGHBOUR_FREEDOM = 6  # the weight of differences between neighbours, which hold some signal as well as noise
NOISE_REACH = 0.12  # times the root of d: how far a cell looks for others with the same noise
NOISE_SHRINKAGE = 10  # degrees of freedom given to the overall noise, per unit of kurtosis above 1
NOISE_ANCHORS = 200  # the noise is smooth, so it is worked out at no more places than this
QUIETEST_CELL = 0.05  # of the overall variance: a run of zeros never counts as certainty
LEAST_NOISE = 1e-3  # of the objective's spread: keeps the fit well conditioned when there is no noise
DIGITS = 9  # standardised figures are rounded, so that the rounding errors of a change of units alter nothing


@dataclass(frozen=True, eq=False)
class Cells:
    batch: np.ndarray  # (k,) from 0
    points: np.ndarray  # (k, d) unit coordinates; 0 for the control
    control: np.ndarray  # (k,) bool
    count: np.ndarray  # (k,)
    mean: np.ndarray  # (k,)
    variance: np.ndarray  # (k,) of the mean
    noise: float  # the typical variance of one row
    spread: float  # the same, if the treatments had no effect
    freedom: float  # degrees of freedom behind `noise`
    varied: bool  # false if, within each batch, every treatment had the same results
    origin: float  # objective = origin + scale * standardised value
    scale: float  # negative when the goal is to minimise

    def objective(self, value: np.ndarray) -> np.ndarray:
        return self.origin + self.scale * value

    @property
    def margin(self) -> float:
        """Half of a 95% interval, in the objective's units, per standardised sd. Wider if the noise is ill known."""
        return float(abs(self.scale) * stdtrit(self.freedom, 0.975))


@dataclass(frozen=True, eq=False)
class _Sums:
    batch: np.ndarray
    points: np.ndarray
    control: np.ndarray
    count: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # of the rows about their cell's mean
    fourths: np.ndarray


def objective_of(design: Design, played: Played) -> np.ndarray:
    return design.objective_values(played.sheet.treatments, played.outcomes)


def reduce_rows(design: Design, space: Space, history: History) -> Cells | None:
    """None until some treatment other than the control has a result."""
    batches, reference = [], None
    for number, played in enumerate(history.batches):
        values = objective_of(design, played)
        usable = ~np.isnan(values)
        if usable.any():
            # Measuring from one of the results keeps equal results exactly equal, whatever their size.
            reference = float(values[usable.argmax()]) if reference is None else reference
            batches.append(_sum_batch(space, played, number, usable, design.sign * (values[usable] - reference)))
    if reference is None or all(batch.control.all() for batch in batches):
        return None
    sums = _Sums(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))
    return _standardise(design, sums, reference)


def _sum_batch(space: Space, played: Played, number: int, usable: np.ndarray, values: np.ndarray) -> _Sums:
    menu, cell = played.sheet.menu, played.sheet.choice[usable]
    control = menu.arm == CONTROL
    points = np.zeros(menu.treatments.shape)
    points[~control] = space.unit(menu.treatments[~control])
    if len(menu) > MAX_CELLS:
        side = int(MAX_CELLS ** (1 / space.d) + 1e-9)
        square = np.minimum(points * side, side - 1).astype(int) @ side ** np.arange(space.d)
        points, cell = points[cell], np.where(control, MAX_CELLS, square)[cell]
        points, control = group_means(points, np.ones(len(cell)), cell), np.arange(cell.max() + 1) == MAX_CELLS
    count = np.bincount(cell)
    mean = np.bincount(cell, values) / np.maximum(count, 1)
    squares = (values - mean[cell]) ** 2
    seen = np.flatnonzero(count)
    moments = count, mean, np.bincount(cell, squares), np.bincount(cell, squares**2)
    return _Sums(np.full(len(seen), number), points[seen], control[seen], *(moment[seen] for moment in moments))


def group_means(points: np.ndarray, weights: np.ndarray, group: np.ndarray) -> np.ndarray:
    total = np.bincount(group, weights)
    return (
        np.column_stack([np.bincount(group, weights * axis) for axis in points.T]) / np.where(total, total, 1)[:, None]
    )


def _standardise(design: Design, sums: _Sums, reference: float) -> Cells:
    treated = ~sums.control
    first = treated & (sums.batch == sums.batch[treated][0])
    centre = np.average(sums.mean[first], weights=sums.count[first])
    noise, freedom = _overall_noise(sums)
    # The first batch covers the whole space, so its spread holds the treatments' effect as well as the noise.
    spread = _spread(sums, treated)
    variance = max(noise, _spread(sums, first)) or spread
    varied = variance > 0
    if not varied:
        noise = _unseen_variance(design, int(sums.count[treated].sum()))
        variance = noise or float(np.var(sums.mean))
    unit = variance or 1.0
    noise = max(noise / unit, LEAST_NOISE**2)
    return Cells(
        batch=sums.batch,
        points=sums.points,
        control=sums.control,
        count=sums.count,
        mean=np.round((sums.mean - centre) / np.sqrt(unit), DIGITS) + 0.0,
        variance=round(noise, DIGITS) * np.round(_relative_noise(sums, noise * unit), DIGITS) / sums.count,
        noise=round(noise, DIGITS),
        spread=max(spread / unit, noise),
        freedom=freedom,
        varied=varied,
        origin=float(reference + design.sign * centre),
        scale=float(design.sign * np.sqrt(variance)),
    )


def _spread(sums: _Sums, among: np.ndarray) -> float:
    """The variance of these cells' rows about their batches' means."""
    batch, count, mean = sums.batch[among], sums.count[among], sums.mean[among]
    between = count @ (mean - group_means(mean[:, None], count, batch)[batch, 0]) ** 2
    return float((sums.squares[among].sum() + between) / max(count.sum() - len(set(batch.tolist())), 1))


def _overall_noise(sums: _Sums) -> tuple[float, float]:
    """A row's variance and its degrees of freedom: from repeats and, when those are few, from neighbours."""
    treated = ~sums.control
    squares, freedom = float(sums.squares[treated].sum()), float((sums.count[treated] - 1).sum())
    if freedom >= ENOUGH_REPEATS:
        return squares / freedom, freedom
    differences = []
    for batch in np.unique(sums.batch[treated]):
        cells = np.flatnonzero(treated & (sums.batch == batch))
        if len(cells) > 1:
            asked = cells[:: 1 + len(cells) // NOISE_ANCHORS]
            distance = np.where(asked[:, None] == cells, np.inf, cdist(sums.points[asked], sums.points[cells]))
            near = cells[distance.argmin(1)]
            differences.append(
                (sums.mean[asked] - sums.mean[near]) ** 2 / (1 / sums.count[asked] + 1 / sums.count[near])
            )
    if not differences:
        return (squares / freedom, freedom) if freedom else (float(np.var(sums.mean)), 1.0)
    pairs = np.concatenate(differences)
    weight = min(NEIGHBOUR_FREEDOM, len(pairs) / 2)
    return float(squares + weight * pairs.mean()) / (freedom + weight), freedom + weight


def _relative_noise(sums: _Sums, noise: float) -> np.ndarray:
    """Each cell's noise as a multiple of the overall noise: smooth over treatments, with a factor per batch.

    A cell's own variance would give the most weight to cells in which nobody happened to buy. Rare events and heavy
    tails make variances harder to learn, so the higher the kurtosis, the harder they are pulled to the overall one.
    """
    freedom, squares = sums.count - 1.0, sums.squares / noise
    if squares.sum() < 1e-6:
        return np.ones(len(freedom))
    kurtosis = sums.count[freedom > 0].sum() * sums.fourths.sum() / sums.squares.sum() ** 2
    prior = NOISE_SHRINKAGE * (max(kurtosis, 3) - 1)
    points = sums.points + 10 * sums.control[:, None]  # the control is nobody's neighbour
    anchors = points[np.r_[0 : len(points) : 1 + len(points) // NOISE_ANCHORS, sums.control.argmax()]]
    distance = cdist(anchors, points, "sqeuclidean")
    nearness = np.exp(-np.minimum(distance / (2 * NOISE_REACH**2 * points.shape[1]), 50))
    local = ((nearness @ squares + prior) / (nearness @ freedom + prior)) @ nearness / nearness.sum(0)
    seasonal = (np.bincount(sums.batch, squares / local) + prior) / (np.bincount(sums.batch, freedom) + prior)
    return np.maximum(local * seasonal[sums.batch], QUIETEST_CELL)


def _unseen_variance(design: Design, rows: int) -> float:
    """When every result is the same: the variance there would be had one binary answer gone the other way."""
    binary = {outcome.name for outcome in design.outcomes if outcome.kind == "binary"}
    if not binary >= set(design.needed_outcomes):
        return 0.0
    ends = np.array([factor.bounds for factor in design.factors]).T
    no, yes = (design.objective_values(ends, dict.fromkeys(binary, np.full(2, answer))) for answer in (0.0, 1.0))
    return float(np.max((yes - no) ** 2) / rows)
