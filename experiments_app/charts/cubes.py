"""The narrowing: which cubes are live and which are eliminated, in the factors' own units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from numpy.typing import NDArray

from . import look
from .axis import Axis
from .labels import show_factor
from .layout import MOST_PANELS, panel_grid
from .marks import Entry, mark_best

# From the best fate to the worst. They differ in lightness as well as hue, so they also hold in grey print.
FATES = {
    "live": (look.TEAL, "Live"),
    "reinstated": (look.LIGHT_TEAL, "Reinstated"),
    "eliminated": (look.GREY, "Just eliminated"),
    "out": (look.PALE_GREY, "Eliminated earlier"),
    "forbidden": (look.PALE_ROSE, "Forbidden"),
}
ROW_HEIGHT, BAR = 34, 0.68  # pixels, and the share of them that a row's bar fills
STEP_HEIGHT = 240  # pixels
MOST_VECTORS = 400  # more rectangles than this are smaller as an image
MOST_OUTLINED = 1500  # the outlines of more cubes than this would only be a texture


@dataclass(frozen=True)
class Partition:
    """One decision's n cubes over d factors."""

    bounds: NDArray[np.float64]  # (n, d, 2), widened so that neighbours meet
    fates: NDArray[np.str_]  # (n,)

    @classmethod
    def of(cls, axes: Sequence[Axis], cubes: Sequence[Mapping[str, Any]]) -> "Partition":
        bounds = np.array([cube["bounds"] for cube in cubes], float)
        widened = np.stack([axis.widen(bounds[:, at]) for at, axis in enumerate(axes)], axis=1)
        return cls(widened, np.array([cube["fate"] for cube in cubes]))

    def seen_along(self, factor: int) -> "Partition":
        """Stretches of one factor, each with the best fate of any cube that reaches into it."""
        edges, ends = np.unique(self.bounds[:, factor], return_inverse=True)
        fates = np.full(edges.size - 1, "out", "U10")
        for fate in reversed(FATES):
            starts, stops = ends.reshape(-1, 2)[self.fates == fate].T
            depth = np.cumsum(np.bincount(starts, minlength=edges.size) - np.bincount(stops, minlength=edges.size))
            fates[depth[:-1] > 0] = fate
        changes = np.flatnonzero(np.r_[True, fates[1:] != fates[:-1], True])
        return Partition(np.column_stack([edges[changes[:-1]], edges[changes[1:]]])[:, None], fates[changes[:-1]])


def draw(
    axes: Sequence[Axis],
    steps: Sequence[Sequence[Mapping[str, Any]]],
    best: Sequence[float] | None,
    narrow: bool,
    every_step: bool,
) -> Figure:
    if len(axes) == 2 and not every_step:
        return _draw_tiles(axes, Partition.of(axes, steps[-1]), best, narrow)
    partitions = [Partition.of(axes, cubes) for cubes in steps]
    names = ["Start", *(f"After {n}" if narrow else f"After batch {n}" for n in range(1, len(steps)))]
    if len(axes) == 2 and len(steps) <= MOST_PANELS:
        return _draw_steps(axes, dict(zip(names, partitions, strict=True)), best, narrow)
    figure, panels, width = panel_grid(len(axes), narrow, 66 + ROW_HEIGHT * len(steps))
    entries: dict[str, Any] = {}
    marked = []
    for at, (panel, axis) in enumerate(zip(panels, axes, strict=True)):
        rows = partitions if len(axes) == 1 else [partition.seen_along(at) for partition in partitions]
        entries |= {label: mark for mark, label in _draw_rows(panel, axis, rows, width)}
        if best is not None:
            marked = [mark_best(panel, best[at], len(steps) - 1)]
        show_factor(panel, "x", axis, width - 20, margin=0.005)
        panel.set_yticks(range(len(steps)), names)
        panel.set_ylim(len(steps) - 0.4, -0.5)
        panel.tick_params(axis="y", length=0, pad=8)
        panel.spines["left"].set_visible(False)
    look.add_legend(figure, [(entries[label], label) for _, label in FATES.values() if label in entries] + marked)
    return figure


def _draw_rows(panel: Axes, axis: Axis, partitions: Sequence[Partition], width: float) -> list[Entry]:
    """A row for each decision, from partitions of one factor."""
    spans = np.concatenate([partition.bounds[:, 0] for partition in partitions])
    rows = np.repeat(np.arange(len(partitions)), [len(partition.fates) for partition in partitions])
    fates = np.concatenate([partition.fates for partition in partitions])
    sizes = np.diff(axis.position(spans))[:, 0] * width
    return _fill_by_fate(panel, np.stack([spans, rows[:, None] + np.array([-BAR, BAR]) / 2], axis=1), fates, sizes)


def _draw_tiles(axes: Sequence[Axis], partition: Partition, best: Sequence[float] | None, narrow: bool) -> Figure:
    """Two factors: the cubes of one decision, as they lie."""
    figure = look.new_figure(narrow, 300 if narrow else 420)
    panel = figure.subplots()
    panel.set_box_aspect(0.95 if narrow else 0.6)
    width, height = (205, 220) if narrow else (590, 355)
    look.add_legend(figure, _tile(panel, axes, partition, best, width, height))
    return figure


def _draw_steps(
    axes: Sequence[Axis], steps: Mapping[str, Partition], best: Sequence[float] | None, narrow: bool
) -> Figure:
    """Two factors: a panel for each decision."""
    figure, panels, width = panel_grid(len(steps), narrow, STEP_HEIGHT)
    entries: dict[str, Any] = {}
    for panel, (name, partition) in zip(panels, steps.items(), strict=True):
        drawn = _tile(panel, axes, partition, best if panel is panels[-1] else None, width - 30, STEP_HEIGHT - 75)
        entries |= {label: mark for mark, label in drawn}
        panel.set_title(name, color=look.MUTED)
        if (place := panel.get_subplotspec()) and not place.is_first_col():
            panel.set_ylabel("")
    look.add_legend(figure, [(mark, label) for label, mark in entries.items()])
    return figure


def _tile(
    panel: Axes, axes: Sequence[Axis], partition: Partition, best: Sequence[float] | None, width: float, height: float
) -> list[Entry]:
    extents = [np.diff(axis.position(partition.bounds[:, at]))[:, 0] for at, axis in enumerate(axes)]
    entries = _fill_by_fate(
        panel, partition.bounds, partition.fates, np.minimum(extents[0] * width, extents[1] * height)
    )
    if best is not None:
        entries.append(mark_best(panel, best[0], best[1]))
    show_factor(panel, "x", axes[0], width, margin=0.004)
    show_factor(panel, "y", axes[1], height, margin=0.004)
    return entries


def _fill_by_fate(
    panel: Axes, boxes: NDArray[np.float64], fates: NDArray[np.str_], sizes: NDArray[np.float64]
) -> list[Entry]:
    """Cubes only a few pixels across get no white outline, which would wash them out."""
    outlined = (sizes >= 4) & (len(boxes) <= MOST_OUTLINED)
    entries: list[Entry] = []
    for fate, (colour, label) in FATES.items():
        if (fates == fate).any():
            for chosen, outline in ((outlined, 0.8), (~outlined, 0)):
                _fill(panel, boxes[chosen & (fates == fate)], colour, outline, raster=len(boxes) > MOST_VECTORS)
            entries.append((Patch(color=colour), label))
    return entries


def _fill(panel: Axes, boxes: NDArray[np.float64], colour: str, outline: float, raster: bool) -> None:
    """Draw (n, 2, 2) rectangles, each as its x and y bounds, as one path."""
    if len(boxes):
        corners = np.stack([boxes[:, 0, [0, 1, 1, 0]], boxes[:, 1, [0, 0, 1, 1]]], axis=2)
        path = Path.make_compound_path_from_polys(corners)
        patch = PathPatch(path, facecolor=colour, edgecolor=look.WHITE, linewidth=outline, rasterized=raster)
        patch.set_in_layout(False)
        panel.add_artist(patch)
