"""The response over two factors: a map of the estimate beside a map of its uncertainty."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from . import look
from .axis import Axis
from .labels import number, show_factor, wrapped
from .marks import REGION, Entry, mark_best

# Both stop short of dark, so that ink and amber marks can be read anywhere on them.
ESTIMATE = LinearSegmentedColormap.from_list("estimate", ["#f7fbfa", "#c3dedd", "#82bcb9", "#3f9693"])
DOUBT = LinearSegmentedColormap.from_list("doubt", ["#fbfcfd", "#cfd5dd", "#8f9aa9"])
Z_95 = 1.96


def draw(
    axes: Sequence[Axis],
    objective: str,
    picture: Mapping[str, Any],
    best: Sequence[float] | None,
    region: Sequence[Sequence[float]] | None,
    narrow: bool,
) -> Figure:
    figure = look.new_figure(narrow, 660 if narrow else 390)
    estimate, doubt = figure.subplots(*((2, 1) if narrow else (1, 2)))
    width, height = (230, 240) if narrow else (300, 300)
    for panel in (estimate, doubt):
        show_factor(panel, "x", axes[0], width, margin=0)
        show_factor(panel, "y", axes[1], height, margin=0)
        panel.spines[:].set_visible(True)
    grid = picture["map"]
    mean, margin = np.array(grid["mean"], float), Z_95 * np.array(grid["sd"], float)
    # A scale no finer than the uncertainty, so that a flat surface looks flat.
    levels = _levels(mean, 10, least_span=float(np.median(margin)))
    scale = _shade(estimate, grid, mean, levels, ESTIMATE)
    _draw_contours(estimate, grid, mean, levels)
    _shade(doubt, grid, margin, _levels(margin, 7, least_span=margin.max() / 2), DOUBT)
    estimate.set_title(wrapped(f"Estimated {objective}", width + 40, 3))
    doubt.set_title("Uncertainty (± for a 95% interval)")
    entries = []
    if best is not None:
        mark_best(doubt, best[0], best[1], best)
        entries.append(mark_best(estimate, best[0], best[1], best))
    if region is not None:
        entries.append(_draw_region(estimate, region))
    if picture["points"]:
        entries.append(_draw_tried(doubt, picture["points"]))
    if picture.get("control"):
        entries.append(_draw_control(scale, picture["control"]["mean"]))
    if entries:
        look.add_legend(figure, entries)
    return figure


def _levels(values: NDArray[np.float64], count: int, least_span: float) -> NDArray[np.float64]:
    low, high = values.min(), values.max()
    spare = max(least_span - (high - low), 0) / 2
    floor = max(low - spare, 0) if low >= 0 else low - spare
    return np.asarray(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(floor, high + spare))


def _shade(
    panel: Axes,
    grid: Mapping[str, Any],
    values: NDArray[np.float64],
    levels: NDArray[np.float64],
    colours: LinearSegmentedColormap,
) -> Colorbar:
    filled = panel.contourf(grid["x"], grid["y"], values, levels, cmap=colours, zorder=-1)
    panel.set_rasterization_zorder(0)
    scale = panel.figure.colorbar(filled, ax=panel, fraction=0.045, aspect=26, pad=0.025)
    ticks = levels[:: 1 + len(levels) // 9].tolist()
    scale.set_ticks(ticks, labels=[number(tick) for tick in ticks])
    scale.ax.tick_params(length=0)
    scale.ax.spines[:].set_visible(False)
    return scale


def _draw_contours(
    panel: Axes, grid: Mapping[str, Any], mean: NDArray[np.float64], levels: NDArray[np.float64]
) -> None:
    crossed = levels[(levels > mean.min()) & (levels < mean.max())]
    if crossed.size:
        lines = panel.contour(grid["x"], grid["y"], mean, crossed, colors=look.TEAL, linewidths=0.6, linestyles="solid")
        for label in panel.clabel(lines, fmt=number, fontsize=8.5, colors=look.INK, inline_spacing=3):
            label.set_in_layout(False)


def _draw_region(panel: Axes, region: Sequence[Sequence[float]]) -> Entry:
    (left, right), (bottom, top) = region
    box = Rectangle((left, bottom), right - left, top - bottom, fill=False, clip_on=False, zorder=5, in_layout=False)
    box.set(edgecolor=look.AMBER, linewidth=1.5, linestyle=(0, (3, 2)))
    return panel.add_patch(box), REGION


def _draw_tried(panel: Axes, points: Sequence[Mapping[str, Any]]) -> Entry:
    x, y = zip(*(point["treatment"] for point in points), strict=True)
    (dots,) = panel.plot(x, y, "o", color=look.INK, alpha=0.7, mew=0, markersize=3.2, clip_on=False, in_layout=False)
    return dots, "Treatments tried"


def _draw_control(scale: Colorbar, level: float) -> Entry:
    """The control has no place on the map, so its level is marked on the colour scale, or at the end it lies past."""
    low, high = scale.ax.get_ylim()
    marker = "v" if level < low else "^" if level > high else ">"
    along = float(np.clip((level - low) / (high - low), -0.025, 1.025))
    (mark,) = scale.ax.plot([0.5], [along], marker, color=look.INK, transform=scale.ax.transAxes, clip_on=False)
    return mark, f"Control: {number(level, 3)}"
