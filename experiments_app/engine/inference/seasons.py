"""Each batch's own curve, and whether the batches disagree by more than a shift. p counts pooled cells."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import chdtrc

from ..fitting.cells import Cells
from ..fitting.evidence import gather
from ..fitting.grouping import group_means, group_points
from ..fitting.process import NOISE, Process
from ..fitting.surface import Surface
from ..geometry.space import Space
from .cautious import CautiousFit
from .picture import Curves, ticks_of

CURVE_POINTS = 41
FLAG_BELOW = 0.02  # a p-value: see docs/calibration.md for how often the flag then fires
MAX_POOLED = 320  # cells in the test, over all batches
SCALE_SWING, PEAK_SWING = 0.4, 0.08  # the changes looked for: of the curve's scale, and of its place in a range
SLOPE_REACH = 0.04  # of a range: slopes are taken over this far each way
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
    """A score test of one curve with a free level per batch, against a curve that each batch stretches and slides."""
    untested: dict[str, Any] = {"flag": False, "p": None, "batches": []}
    numbers = np.unique(fit.cells.batch)
    if len(numbers) < 2 or not fit.cells.varied:
        return untested
    rough, smooth = fit.likeliest.samples
    cells = _pooled(fit.cells, smooth)
    swings, member = _swings(cells, smooth), cells.batch[:, None] == numbers
    common = np.column_stack([member, cells.control, swings])
    covariance = rough.prior_covariance(cells.points) * np.outer(~cells.control, ~cells.control)
    covariance += FREE * common @ common.T + np.diag(np.exp(2 * rough.theta[NOISE]) * cells.variance + 1e-8)
    own = (member[:, :, None] * swings[:, None]).reshape(len(member), -1)
    solved = cho_solve(cho_factor(covariance), own)
    level = (cells.mean @ member / member.sum(0)) @ member.T
    score, information = (cells.mean - level) @ solved, own.T @ solved
    p = _p_value(score, information)
    if p is None or p >= FLAG_BELOW:
        return untested | {"p": p}
    blocks = np.arange(len(score)).reshape(len(numbers), -1)
    alone = np.array([_p_value(score[each], information[np.ix_(each, each)]) for each in blocks], dtype=float)
    odd = alone <= max(FLAG_BELOW, np.nan_to_num(alone, nan=1).min())
    return {"flag": True, "p": p, "batches": (numbers[odd] + 1).tolist()}


def _p_value(score: np.ndarray, information: np.ndarray) -> float | None:
    """Each direction counts by how well it is measured, and the sum is matched to a scaled chi-squared."""
    precision, directions = np.linalg.eigh(information)
    precision = precision.clip(0)
    weight = precision / (1 + precision)
    if weight.sum() < 1e-3:
        return None
    statistic, scale = ((score @ directions) ** 2 / (1 + precision)).sum(), weight @ weight / weight.sum()
    return float(chdtrc(weight.sum() / scale, statistic / scale))


def _swings(cells: Cells, process: Process) -> np.ndarray:
    """(p, 1 + d) what a change of scale, and a slide along each factor, would add to each cell."""
    steps = SLOPE_REACH * np.eye(cells.points.shape[1])
    slopes = [(process.mean(cells.points + x) - process.mean(cells.points - x)) / (2 * SLOPE_REACH) for x in steps]
    height = np.where(cells.control, process.control_mean(), process.mean(cells.points))
    return np.column_stack([SCALE_SWING * (height - height.mean()), *(PEAK_SWING * np.array(slopes) * ~cells.control)])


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
