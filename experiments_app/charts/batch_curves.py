"""Each batch's own curve, against the curve from all of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import look
from .axis import Axis
from .labels import show_factor, show_objective
from .layout import MOST_PANELS, add_title, panel_grid
from .marks import Entry

Curve = Mapping[str, Any]


def draw(
    axes: Sequence[Axis],
    objective: str,
    batches: Mapping[int, Sequence[Curve | None]],
    pooled: Sequence[Curve],
    narrow: bool,
    percent: bool,
) -> Figure:
    """A panel for each batch if there is one factor, else for each factor."""
    apart = len(axes) == 1 and len(batches) <= MOST_PANELS
    shown = [(0, [number]) for number in batches] if apart else [(at, list(batches)) for at in range(len(axes))]
    figure, panels, width = panel_grid(len(shown), narrow, 185 if apart or narrow else 270)
    # Viridis runs from dark to light, so the order of the batches also holds in grey print.
    colours = dict(zip(batches, colormaps["viridis"](np.linspace(0, 0.85, len(batches))), strict=True))
    entries: dict[str, Any] = {}
    for panel, (at, numbers) in zip(panels, shown, strict=True):
        for number in numbers:
            if curve := batches[number][at]:
                label = "The batch alone, 95% interval" if apart else f"Batch {number}"
                entries[label] = _draw_batch(panel, curve, look.TEAL if apart else colours[number], apart)
        mean = np.array(pooled[at]["mean"], float)
        (together,) = panel.plot(pooled[at]["x"], mean, color=look.INK, linewidth=1.1, linestyle=(0, (4, 3)), zorder=5)
        if apart:
            panel.set_title(f"Batch {numbers[0]}", color=look.MUTED)
        show_factor(panel, "x", axes[at], width)
        show_objective(panel, percent)
    add_title(figure, objective)
    legend: list[Entry] = [(mark, label) for label, mark in entries.items()]
    look.add_legend(figure, [*legend, (together, "All batches")])
    return figure


def _draw_batch(panel: Axes, curve: Curve, colour: Any, alone: bool) -> Any:
    mean, low, high = (np.array(curve[key], float) for key in ("mean", "low", "high"))
    band = panel.fill_between(curve["x"], low, high, color=colour, alpha=0.17 if alone else 0.1, linewidth=0)
    (line,) = panel.plot(curve["x"], mean, color=colour, linewidth=1.8, zorder=4)
    if len(mean) == 1:  # a batch that played one value of this factor has no line
        panel.vlines(curve["x"], low, high, color=colour)
        panel.plot(curve["x"], mean, "o", color=colour, markersize=4)
    return band, line
