"""The fitted surface as plain numbers for the charts, in the researcher's units."""

from typing import Any

import numpy as np

from .cells import Cells, group_means
from .evidence import group_points
from .space import Axis, DiscreteAxis, Space
from .surface import Surface

SLICE_POINTS = 81
MAP_POINTS = 41
MAX_DOTS = 200
BAND_SDS = 1.96


def interval(centre: float, reach: float, name: str) -> dict[str, float]:
    return {name: float(centre), "low": float(centre - reach), "high": float(centre + reach)}


def draw_picture(surface: Surface, space: Space, cells: Cells, through: np.ndarray) -> dict[str, Any]:
    def predict(treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = surface.average(lambda process: process.marginal(space.unit(treatments)))
        return cells.objective(mean), abs(cells.scale) * sd

    slices = []
    for k, (name, axis) in enumerate(zip(space.names, space.axes, strict=True)):
        x = np.union1d(_ticks(axis, SLICE_POINTS), through[k])
        mean, sd = predict(np.where(np.arange(space.d) == k, x[:, None], through))
        band = {"mean": mean, "low": mean - BAND_SDS * sd, "high": mean + BAND_SDS * sd}
        slices.append({"factor": name, "x": x.tolist(), **{key: _short(line[:-1]) for key, line in band.items()}})

    control = None
    if cells.control.any():
        level = {key: _short(line[-1]) for key, line in band.items()}
        control = level | {"count": int(cells.count[cells.control].sum())}

    grid = None
    if space.d == 2:
        x, y = (_ticks(axis, MAP_POINTS) for axis in space.axes)
        mean, sd = (z[:-1].reshape(len(y), -1) for z in predict(np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)))
        grid = {"x": x.tolist(), "y": y.tolist(), "mean": _short(mean), "sd": _short(sd)}
    return {"slices": slices, "map": grid, "points": _dots(surface, space, cells), "control": control}


def _ticks(axis: Axis, most: int) -> np.ndarray:
    if isinstance(axis, DiscreteAxis) and axis.end <= most:
        return axis.at(np.arange(axis.end))
    return np.unique(axis.deliverable(np.linspace(0, 1, most)))


def _dots(surface: Surface, space: Space, cells: Cells) -> list[dict[str, Any]]:
    """The observed means, with each batch's shift taken out."""
    shifts = np.mean([process.shifts() for process in surface.samples], axis=0)
    mean = cells.objective(cells.mean - shifts[np.unique(cells.batch, return_inverse=True)[1]])
    treated = ~cells.control
    points, count = cells.points[treated], cells.count[treated]
    group = group_points(points, count, MAX_DOTS)
    dots = group_means(np.column_stack([points, mean[treated]]), count, group)
    columns = space.deliverable(dots[:, :-1]).tolist(), np.bincount(group, count), _short(dots[:, -1])
    return [{"treatment": x, "count": int(n), "mean": y} for x, n, y in zip(*columns, strict=True)]


def _short(values: np.ndarray) -> Any:
    """Six significant digits, as nested lists."""
    return np.reshape([float(f"{value:.6g}") for value in np.ravel(values)], np.shape(values)).tolist()
