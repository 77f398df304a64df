"""Each batch's own curve, and whether the batches disagree by more than a shift. p counts pooled cells."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import chdtrc

from ..fitting.cells import Cells
from ..fitting.evidence import gather
from ..fitting.grouping import group_means, group_points
from ..fitting.process import AMPLITUDE, JITTER, NOISE, Process
from ..fitting.surface import Surface
from ..geometry.space import Space
from .cautious import CautiousFit
from .picture import Curves, ticks_of

CURVE_POINTS = 41
FLAG_BELOW = 0.02  # a p-value: see docs/calibration.md for how often the flag then fires
MAX_POOLED = 320  # cells in the test, over all batches
SCALE_SWING, PEAK_SWING = 0.4, 0.08  # the changes looked for: of the curve's scale, and of its place in a range
SLOPE_REACH = 0.04  # of a range: slopes are taken over this far each way
LEAST_WEIGHT = 0.01  # of one well-measured direction: with less there is nothing to test
FREE = 1e3  # the variance of a term that is left wholly to the results


def batch_curves(fit: CautiousFit, space: Space, through: np.ndarray) -> list[dict[str, Any]]:
    """From each batch's results alone, less its shift. Only the smoothness and the noise come from all of them."""
    cells, curves = fit.cells, []
    shifts, sds = fit.likeliest.average(lambda process: (process.shifts(), process.shift_variances()))
    for batch, shift, sd in zip(np.unique(cells.batch), shifts, sds, strict=True):
        own = _among(cells, (cells.batch == batch) & ~cells.control)
        if len(np.unique(own.points, axis=0)) < 2:
            continue
        evidence = gather(replace(own, mean=own.mean - shift))
        rough, smooth = (Process(evidence, each.belief, each.theta) for each in fit.likeliest.samples)
        ends = space.deliverable(np.array([own.points.min(0), own.points.max(0)]))
        lines = [
            np.unique(np.r_[ends[:, k], ticks_of(axis, CURVE_POINTS).clip(*ends[:, k])])
            for k, axis in enumerate(space.axes)
        ]
        drawn = Curves(Surface(smooth, (smooth,)), Surface(rough, (rough, smooth)), space, own, doubt=sd**2)
        curves.append({"batch": int(batch) + 1, "slices": drawn.slices(through, lines)})
    return curves


def disagreement(fit: CautiousFit) -> dict[str, Any]:
    """A score test of one curve with a free level per batch, against one that each batch stretches, slides or tilts.

    `batches` are those that depart from the ones before them.
    """
    scores = _scores(fit) if fit.cells.varied and np.ptp(fit.cells.batch) else {}
    p = _p_value(*np.hstack([np.empty((2, 0)), *scores.values()]))
    if p is None or p >= FLAG_BELOW:
        return {"flag": False, "p": p, "batches": []}
    alone = {batch: own for batch, score in scores.items() if (own := _p_value(*score)) is not None}
    odd = [batch + 1 for batch, own in alone.items() if own <= max(FLAG_BELOW, min(alone.values()))]
    return {"flag": True, "p": p, "batches": odd}


def _scores(fit: CautiousFit) -> dict[int, np.ndarray]:
    """For each batch, (2, directions) independent scores and their variances if the batches agree.

    A batch is set against what the earlier ones predict, along directions that they alone chose. However it was
    steered, its surprises are then fresh noise.
    """
    smooth = fit.likeliest.samples[-1]
    cells, scores = _pooled(fit.cells, smooth), {}
    levels = np.column_stack([cells.batch[:, None] == np.unique(cells.batch), cells.control]).astype(float)
    covariance = smooth.prior_covariance(cells.points) * np.outer(~cells.control, ~cells.control)
    covariance += FREE * levels @ levels.T + np.diag(np.exp(2 * smooth.theta[NOISE]) * cells.variance)
    root = np.linalg.cholesky(covariance + JITTER * covariance.max() * np.eye(len(covariance)))
    surprises = solve_triangular(root, cells.mean, lower=True)  # the cells are in order of batch
    for batch in np.unique(cells.batch[cells.batch > cells.batch[~cells.control].min()]).tolist():
        own = cells.batch == batch
        earlier = Process(gather(_among(cells, cells.batch < batch)), smooth.belief, smooth.theta)
        swings = solve_triangular(root[np.ix_(own, own)], _swings(_among(cells, own), earlier), lower=True)
        directions, sizes, _ = np.linalg.svd(swings, full_matrices=False)
        scores[batch] = np.array([surprises[own] @ directions * sizes, sizes**2])
    return scores


def _p_value(score: np.ndarray, variance: np.ndarray) -> float | None:
    """Each direction counts by how well it is measured, and the sum is matched to a scaled chi-squared."""
    weight = variance / (1 + variance)
    if weight.sum() < LEAST_WEIGHT:
        return None
    statistic, scale = (score**2 / (1 + variance)).sum(), weight @ weight / weight.sum()
    return float(chdtrc(weight.sum() / scale, statistic / scale))


def _swings(cells: Cells, process: Process) -> np.ndarray:
    """(p, 1 + 2d) what a change of scale, then a slide and a tilt along each factor, would add to each cell."""
    steps = SLOPE_REACH * np.eye(cells.points.shape[1])
    slopes = [(process.mean(cells.points + x) - process.mean(cells.points - x)) / (2 * SLOPE_REACH) for x in steps]
    height = np.where(cells.control, process.control_mean(), process.mean(cells.points))
    tilts = np.exp(process.theta[AMPLITUDE]) * (cells.points - 0.5)
    along = np.hstack([PEAK_SWING * np.transpose(slopes), tilts]) * ~cells.control[:, None]
    return np.column_stack([SCALE_SWING * (height - height.mean()), along])


def _pooled(cells: Cells, process: Process) -> Cells:
    """Near cells of one batch joined, each moved along the fitted curve to the middle of its group."""
    if len(cells.mean) <= MAX_POOLED:
        return cells
    numbers, weight = np.unique(cells.batch), 1 / cells.variance
    most, group = MAX_POOLED // len(numbers), np.zeros(len(weight), dtype=int)
    for batch in np.unique(cells.batch[~cells.control]):
        own = (cells.batch == batch) & ~cells.control
        group[own] = 1 + group_points(cells.points[own], weight[own], most)
    _, first, group = np.unique(cells.batch * (most + 1) + group, return_index=True, return_inverse=True)
    fitted = np.concatenate([process.mean(part) for part in np.array_split(cells.points, len(numbers))])
    means = group_means(np.column_stack([cells.points, cells.mean - fitted]), weight, group)
    points, variance = means[:, :-1], 1 / np.bincount(group, weight)
    return replace(_among(cells, first), points=points, mean=means[:, -1] + process.mean(points), variance=variance)


def _among(cells: Cells, which: np.ndarray) -> Cells:
    columns = ("batch", "points", "control", "count", "mean", "variance")
    return replace(cells, **{name: getattr(cells, name)[which] for name in columns})
