"""The fitted surface as plain numbers for the charts, in the researcher's units."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True, eq=False)
class Curves:
    """The estimate is from one fit, such as the one that chose the recommendation. A cautious one judges its error."""

    estimate: Surface
    cautious: Surface
    space: Space
    cells: Cells
    limits: tuple[float, float] = (-np.inf, np.inf)  # that the mean cannot pass
    doubt: float = 0.0  # a further standardised variance, of the whole curve's level

    def picture(self, through: np.ndarray) -> dict[str, Any]:
        space, cells, control, grid = self.space, self.cells, None, None
        if cells.control.any():
            mean, sd = self.cautious.average(lambda process: process.marginal(space.unit(through[None])))
            control = self._band(cells.objective(mean)[-1], sd[-1]) | {"count": int(cells.count[cells.control].sum())}
        if space.d == 2:
            x, y = (ticks_of(axis, MAP_POINTS) for axis in space.axes)
            mean, sd = self._predict([x, y])
            sd *= cells.margin / ndtri(0.975)  # so that the usual multiple of it is the same interval as in the slices
            grid = {"x": x.tolist(), "y": y.tolist(), "mean": short(mean.T.clip(*self.limits)), "sd": short(sd.T)}
        lines = [np.union1d(ticks_of(axis, SLICE_POINTS), through[k]) for k, axis in enumerate(space.axes)]
        dots = _dots(self.estimate, space, cells)
        return {"slices": self.slices(through, lines), "map": grid, "points": dots, "control": control}

    def slices(self, through: np.ndarray, lines: Sequence[np.ndarray]) -> list[dict[str, Any]]:
        """A curve for each factor, at its line of values, with the other factors held as in `through`."""
        slices = []
        for k, (name, x) in enumerate(zip(self.space.names, lines, strict=True)):
            mean, sd = self._predict([x if other == k else through[[other]] for other in range(self.space.d)])
            slices.append({"factor": name, "x": x.tolist(), **self._band(mean.ravel(), sd.ravel())})
        return slices

    def _predict(self, ticks: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The estimate and its standardised error on the grid of these ticks, with an axis per factor.

        Both are NaN at forbidden treatments.
        """
        space, grid = self.space, np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1)
        points = space.unit(grid.reshape(-1, space.d))
        mean = self.estimate.mean(points)
        other, sd = self.cautious.average(lambda process: process.marginal(points))
        squared_error = (sd[:-1] ** 2 + (mean - other[:-1]) ** 2 + self.doubt).reshape(grid.shape[:-1])
        for k, (axis, x) in enumerate(zip(space.axes, ticks, strict=True)):
            squared_error = _blurred(squared_error, axis.unit(x), k)
        allowed = space.allowed(grid.reshape(-1, space.d)).reshape(squared_error.shape)
        estimate = self.cells.objective(mean).reshape(allowed.shape)
        return np.where(allowed, estimate, np.nan), np.where(allowed, np.sqrt(squared_error), np.nan)

    def _band(self, mean: np.ndarray, sd: np.ndarray) -> dict[str, Any]:
        sides = {"mean": 0, "low": -self.cells.margin, "high": self.cells.margin}
        return {name: short(np.clip(mean + side * sd, *self.limits)) for name, side in sides.items()}


def _blurred(values: np.ndarray, places: np.ndarray, along: int) -> np.ndarray:
    nearness = np.exp(-(((places[:, None] - places) / BLUR) ** 2) / 2)
    return (values.swapaxes(along, -1) @ nearness / nearness.sum(0)).swapaxes(along, -1)


def ticks_of(axis: Axis, most: int) -> np.ndarray:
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
    columns = space.deliverable(dots[:, :-1]).tolist(), np.bincount(group, count), short(dots[:, -1])
    return [{"treatment": x, "count": int(n), "mean": y} for x, n, y in zip(*columns, strict=True)]


def short(values: np.ndarray) -> Any:
    """Six significant digits, as nested lists, with None for NaN."""
    rounded = np.reshape([float(f"{value:.6g}") for value in np.ravel(values)], np.shape(values))
    return np.where(np.isnan(rounded), np.array(None), rounded).tolist()
