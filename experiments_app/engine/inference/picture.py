"""The fitted surface as plain numbers for the charts, in the researcher's units."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..fitting.cells import Cells
from ..fitting.grouping import group_means, group_points
from ..fitting.surface import Surface
from ..geometry.space import Axis, DiscreteAxis, Space

SLICE_POINTS = 81
MAP_POINTS = 41
MAX_DOTS = 200
BLUR = 0.05  # of a range: about the gap between first treatments, over which the band would pinch and swell


def draw_picture(
    steering: Surface, cautious: Surface, space: Space, cells: Cells, through: np.ndarray
) -> dict[str, Any]:
    """The estimate is from the fit that chose the recommendation, and its error is judged by the cautious one."""

    def predict(ticks: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and its standardised error on the grid of these ticks, with an axis per factor.

        Both are NaN at forbidden treatments.
        """
        grid = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)
        points = space.unit(grid.reshape(-1, space.d))
        mean = steering.mean(points)
        other, sd = cautious.average(lambda process: process.marginal(points))
        squared_error = (sd[:-1] ** 2 + (mean - other[:-1]) ** 2).reshape(grid.shape[:-1])
        for k, (axis, x) in enumerate(zip(space.axes, ticks, strict=True)):
            squared_error = _blurred(squared_error, axis.unit(x), k)
        allowed = space.allowed(grid.reshape(-1, space.d)).reshape(squared_error.shape)
        estimate = cells.objective(mean).reshape(allowed.shape)
        return np.where(allowed, estimate, np.nan), np.where(allowed, np.sqrt(squared_error), np.nan)

    def band(mean: np.ndarray, sd: np.ndarray) -> dict[str, Any]:
        return {"mean": _short(mean), "low": _short(mean - cells.margin * sd), "high": _short(mean + cells.margin * sd)}

    slices = []
    for k, (name, axis) in enumerate(zip(space.names, space.axes, strict=True)):
        x = np.union1d(_ticks(axis, SLICE_POINTS), through[k])
        mean, sd = predict([x if other == k else through[[other]] for other in range(space.d)])
        slices.append({"factor": name, "x": x.tolist(), **band(mean.ravel(), sd.ravel())})

    control = None
    if cells.control.any():
        mean, sd = cautious.average(lambda process: process.marginal(space.unit(through[None])))
        control = band(cells.objective(mean)[-1], sd[-1]) | {"count": int(cells.count[cells.control].sum())}

    grid = None
    if space.d == 2:
        x, y = (_ticks(axis, MAP_POINTS) for axis in space.axes)
        mean, sd = predict([x, y])
        sd *= cells.margin / ndtri(0.975)  # so that the usual multiple of it is the same interval as in the slices
        grid = {"x": x.tolist(), "y": y.tolist(), "mean": _short(mean.T), "sd": _short(sd.T)}
    return {"slices": slices, "map": grid, "points": _dots(steering, space, cells), "control": control}


def _blurred(values: np.ndarray, places: np.ndarray, along: int) -> np.ndarray:
    nearness = np.exp(-(((places[:, None] - places) / BLUR) ** 2) / 2)
    return (values.swapaxes(along, -1) @ nearness / nearness.sum(0)).swapaxes(along, -1)


def _ticks(axis: Axis, most: int) -> np.ndarray:
    if isinstance(axis, DiscreteAxis) and axis.end <= most:
        return axis.at(np.arange(axis.end))
    return np.unique(axis.deliverable(np.linspace(0, 1, most)))


def _dots(surface: Surface, space: Space, cells: Cells) -> list[dict[str, Any]]:
    """The observed means, with each batch's shift taken out."""
    shifts = np.mean([process.shifts() for process in surface.samples], axis=0)
    mean = cells.objective(cells.mean - shifts[np.unique(cells.batch, return_inverse=True)[1]])
    treated = ~cells.control & (np.abs(cells.points - 0.5) <= 0.5 + 1e-9).all(1)  # a range may have been narrowed
    if not treated.any():
        return []
    points, count = cells.points[treated], cells.count[treated]
    group = group_points(points, count, MAX_DOTS)
    dots = group_means(np.column_stack([points, mean[treated]]), count, group)
    columns = space.deliverable(dots[:, :-1]).tolist(), np.bincount(group, count), _short(dots[:, -1])
    return [{"treatment": x, "count": int(n), "mean": y} for x, n, y in zip(*columns, strict=True)]


def _short(values: np.ndarray) -> Any:
    """Six significant digits, as nested lists, with None for NaN."""
    short = np.reshape([float(f"{value:.6g}") for value in np.ravel(values)], np.shape(values))
    return np.where(np.isnan(short), np.array(None), short).tolist()
