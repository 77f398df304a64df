"""The response over two factors: a map of the estimate beside a map of its uncertainty."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from . import Z_95, curves, look
from .axis import Axis
from .labels import result, show_factor
from .layout import add_title
from .marks import REGION, Entry, mark_best
from .response import Response

# Both stop short of dark, so that ink and amber marks can be read anywhere on them.
ESTIMATE = LinearSegmentedColormap.from_list("estimate", ["#fdfefd", "#d7ebe8", "#9fd0cb", "#55a8a3"])
DOUBT = LinearSegmentedColormap.from_list("doubt", ["#fbfcfd", "#cfd5dd", "#8f9aa9"])
LABEL_ROOM = 0.065  # of the panel, around a contour's label


def draw(response: Response, narrow: bool) -> Figure:
    grid = response.picture["map"]
    mean, margin = np.array(grid["mean"], float), Z_95 * np.array(grid["sd"], float)
    allowed = ~np.isnan(mean)  # a forbidden treatment has no estimate
    if not allowed.any():  # what is allowed is too thin to fall on the grid
        return curves.draw(response, narrow)

    figure = look.new_figure(narrow, 600 if narrow else 385)
    estimate, doubt = figure.subplots(*((2, 1) if narrow else (1, 2)))
    width, height = (180, 210) if narrow else (300, 300)
    for panel in (estimate, doubt):
        show_factor(panel, "x", response.axes[0], width, margin=0)
        show_factor(panel, "y", response.axes[1], height, margin=0)
        panel.spines[:].set_visible(True)
    # A scale no finer than the uncertainty, so that a flat surface looks flat.
    levels = _levels(mean[allowed], 12, least_span=3 * float(np.nanmedian(margin)))
    scale = _shade(estimate, response, mean, levels, ESTIMATE)
    _draw_contours(estimate, response, mean, levels)
    _shade(doubt, response, margin, _levels(margin[allowed], 7, least_span=np.nanmax(margin) / 2), DOUBT)
    add_title(figure, response.title)
    estimate.set_title("Estimate", color=look.MUTED)
    doubt.set_title("Uncertainty (±, 95%)", color=look.MUTED)

    entries = _draw_marks(estimate, doubt, scale, response)
    if not allowed.all():
        for panel in (estimate, doubt):
            panel.set_facecolor(look.PALE_ROSE)
        entries.append((Patch(color=look.PALE_ROSE), "Forbidden"))
    if entries:
        look.add_legend(figure, entries)
    return figure


def _draw_marks(estimate: Axes, doubt: Axes, scale: Colorbar, response: Response) -> list[Entry]:
    entries = []
    if (best := response.best) is not None:
        mark_best(doubt, best[0], best[1])
        entries.append(mark_best(estimate, best[0], best[1]))
    if response.region is not None:
        entries.append(_draw_region(estimate, response.region))
    if points := response.picture["points"]:
        entries.append(_draw_tried(doubt, points))
    if control := response.picture.get("control"):
        entries.append(_draw_control(scale, control["mean"], response.percent))
    return entries


def _levels(values: NDArray[np.float64], count: int, least_span: float) -> NDArray[np.float64]:
    low, high = values.min(), values.max()
    spare = max(least_span - (high - low), 0) / 2
    floor = max(low - spare, 0) if low >= 0 else low - spare
    return np.asarray(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(floor, high + spare))


def _shade(
    panel: Axes,
    response: Response,
    values: NDArray[np.float64],
    levels: NDArray[np.float64],
    colours: LinearSegmentedColormap,
) -> Colorbar:
    grid = response.picture["map"]
    filled = panel.contourf(grid["x"], grid["y"], values, levels, cmap=colours, zorder=-1)
    panel.set_rasterization_zorder(0)
    scale = panel.figure.colorbar(filled, ax=panel, fraction=0.045, aspect=26, pad=0.025)
    ticks = levels[:: 1 + len(levels) // 9].tolist()
    scale.set_ticks(ticks, labels=[result(tick, response.percent) for tick in ticks])
    scale.ax.tick_params(length=0)
    scale.ax.spines[:].set_visible(False)
    return scale


def _draw_contours(panel: Axes, response: Response, mean: NDArray[np.float64], levels: NDArray[np.float64]) -> None:
    """Label each contour once, where it is furthest from the frame, the marks and the other labels."""
    axes, grid, best, region = response.axes, response.picture["map"], response.best, response.region
    crossed = levels[(levels > np.nanmin(mean)) & (levels < np.nanmax(mean))]
    if not crossed.size:
        return
    lines = panel.contour(grid["x"], grid["y"], mean, crossed, colors=look.TEAL, linewidths=0.6, linestyles="-")
    taken = [] if best is None else [_positions(axes, [best])]
    if region is not None:
        (left, bottom), (right, top) = _positions(axes, np.transpose(region))
        corners = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        taken += [np.linspace(start, stop, 20) for start, stop in pairwise(corners)]
    places = []
    for path in reversed(lines.get_paths()):
        vertices = np.asarray(path.vertices)
        along = _positions(axes, vertices)
        room = np.minimum(along, 1 - along).min(axis=1)
        if taken:
            room = np.minimum(room, 0.7 * np.linalg.norm(along[:, None] - np.concatenate(taken), axis=2).min(axis=1))
        if room.max(initial=0) >= LABEL_ROOM:
            places.append(tuple(vertices[room.argmax()]))
            taken.append(along[[room.argmax()]])
    if places:
        label = partial(result, percent=response.percent)
        panel.clabel(lines, manual=places, fmt=label, fontsize=8.5, colors=look.INK, inline_spacing=3)


def _positions(axes: Sequence[Axis], treatments: ArrayLike) -> NDArray[np.float64]:
    return np.column_stack([axis.position(x) for axis, x in zip(axes, np.transpose(treatments), strict=True)])


def _draw_region(panel: Axes, region: Sequence[Sequence[float]]) -> Entry:
    (left, right), (bottom, top) = region
    box = Rectangle((left, bottom), right - left, top - bottom, fill=False, clip_on=False, zorder=5, in_layout=False)
    box.set(edgecolor=look.AMBER, linewidth=1.5, linestyle=(0, (3, 2)))
    box.set_path_effects([withStroke(linewidth=4, foreground=look.WHITE, dashes={"dash_offset": 0, "dash_list": None})])
    return panel.add_patch(box), REGION


def _draw_tried(panel: Axes, points: Sequence[Mapping[str, Any]]) -> Entry:
    x, y = zip(*(point["treatment"] for point in points), strict=True)
    (dots,) = panel.plot(x, y, "o", color=look.INK, alpha=0.7, mew=0, markersize=3.2, clip_on=False, in_layout=False)
    return dots, "Treatments tried"


def _draw_control(scale: Colorbar, level: float, percent: bool) -> Entry:
    """The control has no place on the map, so its level is marked on the colour scale, or at the end it lies past."""
    low, high = scale.ax.get_ylim()
    marker = "v" if level < low else "^" if level > high else ">"
    along = float(np.clip((level - low) / (high - low), -0.025, 1.025))
    (mark,) = scale.ax.plot([0.5], [along], marker, color=look.INK, transform=scale.ax.transAxes, clip_on=False)
    return mark, f"Control: {result(level, percent, 3)}"
