"""The response along each factor: the whole curve for one factor, slices through the recommendation for more."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from . import look
from .axis import Axis
from .labels import number, result, show_factor, show_objective
from .layout import add_title, panel_grid
from .marks import REGION, Entry, mark_best
from .response import Response

SMALLEST_DOT, LARGEST_DOT = 15, 120  # areas in square points
ROOMY = 30  # more dots than this are drawn smaller
SMALL_COUNT = 8  # means of fewer rows than this never get the largest dot
FAR_CONTROL = 1.5  # times the height of the curves with their intervals


def draw(response: Response, narrow: bool) -> Figure:
    axes, picture, best, region = response.axes, response.picture, response.best, response.region
    single = len(axes) == 1
    height = (270 if narrow else 360) if single else (185 if narrow else 250)
    figure, panels, width = panel_grid(len(axes), narrow, height)
    for at, (panel, axis, curve) in enumerate(zip(panels, axes, picture["slices"], strict=True)):
        entries = [_draw_curve(panel, curve, dotted=axis.values is not None and not single)]
        if single and picture["points"]:
            entries.append(_draw_points(panel, picture["points"], narrow))
        if control := picture.get("control"):
            entries.append(_control_off_scale(picture, response.percent) or _draw_control(panel, control))
        if best is not None:
            level = np.interp(axis.position(best[at]), axis.position(curve["x"]), _numbers(curve["mean"]))
            panel.axvline(best[at], color=look.AMBER, linewidth=1, zorder=2.5)
            entries.append(mark_best(panel, best[at], float(level)))
        if region is not None:
            entries.append(_draw_region(panel, axis, region[at]))
        show_factor(panel, "x", axis, width)
        show_objective(panel, response.percent)
    others = "fixed" if best is None else "at their best"
    add_title(figure, response.title if single else f"{response.title} along each factor, the others {others}")
    look.add_legend(figure, entries)
    return figure


def _numbers(values: Sequence[float | None]) -> NDArray[np.float64]:
    """A forbidden treatment has no estimate, and leaves a gap."""
    return np.array(values, float)


def _draw_curve(panel: Axes, curve: Mapping[str, Any], dotted: bool) -> Entry:
    mean = _numbers(curve["mean"])
    (line,) = panel.plot(curve["x"], mean, color=look.TEAL, linewidth=2, zorder=4)
    if dotted:  # only these values can be delivered
        panel.plot(curve["x"], mean, "o", color=look.TEAL, markersize=4.5, zorder=4)
    if "low" not in curve:
        return line, "Estimate"
    low, high = _numbers(curve["low"]), _numbers(curve["high"])
    band = panel.fill_between(curve["x"], low, high, color=look.TEAL, alpha=0.17, lw=0, zorder=2)
    return (band, line), "Estimate, 95% interval"


def _draw_points(panel: Axes, points: Sequence[Mapping[str, Any]], narrow: bool) -> Entry:
    counts = np.array([point["count"] for point in points])
    crowding = np.sqrt(min(1, ROOMY / len(points))) * (0.6 if narrow else 1)
    areas = np.maximum(LARGEST_DOT * counts / max(counts.max(), SMALL_COUNT), SMALLEST_DOT) * crowding
    x, y = np.array([(point["treatment"][0], point["mean"]) for point in points]).T
    style: dict[str, Any] = {"marker": "o", "linestyle": "", "color": look.INK, "alpha": 0.42, "mew": 0}
    # A few sizes, because the SVG then holds each circle once.
    diameters = np.round(2 * np.sqrt(areas)) / 2
    for diameter in np.unique(diameters):
        panel.plot(x[diameters == diameter], y[diameters == diameter], markersize=diameter, zorder=3, **style)
    handle = Line2D([], [], markersize=6.5, **style)
    fewest, most = number(counts.min()), number(counts.max())
    return handle, f"Observed mean (n = {most if fewest == most else f'{fewest} to {most}'})"


def _control_off_scale(picture: Mapping[str, Any], percent: bool) -> Entry | None:
    """A control so far from the curves that it would flatten them is given in the legend instead."""
    drawn = np.concatenate([_numbers(curve[edge]) for curve in picture["slices"] for edge in ("low", "high")])
    low, high, level = np.nanmin(drawn), np.nanmax(drawn), picture["control"]["mean"]
    if max(low - level, level - high) <= FAR_CONTROL * (high - low):
        return None
    marker, side = ("v", "below") if level < low else ("^", "above")
    mark = Line2D([], [], marker=marker, linestyle="", color=look.INK)
    return mark, f"Control: {result(level, percent, 3)}, {side} the scale"


def _draw_control(panel: Axes, control: Mapping[str, Any]) -> Entry:
    line = panel.axhline(control["mean"], color=look.MUTED, linewidth=1.2, linestyle=(0, (4, 3)), zorder=2.4)
    if control.get("low") is None:
        return line, "Control"
    band = panel.axhspan(control["low"], control["high"], color=look.MUTED, alpha=0.1, linewidth=0, zorder=1)
    return (band, line), "Control, 95% interval"


def _draw_region(panel: Axes, axis: Axis, bounds: Sequence[float]) -> Entry:
    low, high = axis.position(bounds)
    spare = max(0.02 - (high - low), 0) / 2  # a region of one value is still seen
    span = panel.axvspan(*axis.value([low - spare, high + spare]), color=look.PALE_AMBER, linewidth=0, zorder=0)
    return span, REGION
