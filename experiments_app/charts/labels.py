"""Numbers, names and ticks on a figure's axes."""

import math
import textwrap
import unicodedata
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

from .axis import Axis

CHARACTER = 7.5  # pixels: a generous mean width of a letter or digit
MARGIN = 0.02  # of an axis, so that marks at its ends are whole
TICK_SPACING = 38  # pixels, at least
ROUND_STEPS = [1, 2, 5, 10]


def number(value: float, digits: int = 10) -> str:
    """A number as people write it: 12,500 and −0.25."""
    rounded = float(f"{value:.{digits}g}") + 0.0
    # The general format would give these an exponent.
    text = np.format_float_positional(rounded) if 1e-7 <= abs(rounded) < 1e-4 else f"{rounded:,.12g}"
    return text.replace("-", "−")


def result(value: float, percent: bool, digits: int = 10) -> str:
    """A value of the objective or of an outcome."""
    return f"{number(100 * value, digits)}%" if percent else number(value, digits)


def wrapped(text: str, pixels: float, lines: int = 2) -> str:
    """Users' text, fitted to a width and without the control characters that XML forbids."""
    clean = "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Cn") else c for c in text)
    broad = sum(unicodedata.east_asian_width(c) in "WF" for c in clean) / max(len(clean), 1)
    width = max(int(pixels / CHARACTER / (1 + broad)), 4)
    parts = textwrap.wrap(clean, width)
    if len(parts) > lines:
        parts[lines - 1 :] = [" ".join(parts[lines - 1 :])[: width - 1] + "…"]
    return "\n".join(parts)


def show_factor(panel: Axes, side: Literal["x", "y"], axis: Axis, pixels: float, margin: float = MARGIN) -> None:
    """Give one side of a panel, about this many pixels long, a factor's scale, ticks and name."""
    ticks = _ticks(axis, pixels, side)
    limits = tuple(axis.value([-margin, 1 + margin]))
    panel.set(**{f"{side}scale": "log" if axis.log else "linear"})
    ruler = panel.xaxis if side == "x" else panel.yaxis
    ruler.set_ticks(ticks, [number(tick) for tick in ticks])
    ruler.set_ticks([], minor=True)
    panel.set(**{f"{side}lim": limits, f"{side}label": wrapped(axis.label + ", log scale" * axis.log, pixels)})


def show_objective(panel: Axes, percent: bool) -> None:
    """Round ticks and a faint grid, with no spine, on the vertical side."""
    panel.yaxis.set_major_locator(MaxNLocator("auto", steps=ROUND_STEPS, min_n_ticks=4))
    panel.yaxis.set_major_formatter(FuncFormatter(lambda value, _: result(value, percent)))
    panel.grid(axis="y")
    panel.spines["left"].set_visible(False)
    panel.tick_params(axis="y", length=0)


def _ticks(axis: Axis, pixels: float, side: str) -> list[float]:
    """Listed values or round numbers, as many as have room."""
    low, high = axis.bounds
    room = CHARACTER * len(number(max(low, high, key=abs), 3)) + 16 if side == "x" else 0
    count = max(int(pixels / max(room, TICK_SPACING)), 2)
    if axis.values is not None:
        candidates = np.asarray(axis.values, float)
    elif axis.log and high / low >= 10:
        multiples = (1, 2, 5) if 3 * math.log10(high / low) <= max(count, 5) else (1,)
        candidates = np.asarray(LogLocator(subs=multiples, numticks=99).tick_values(low, high))
    else:
        candidates = np.asarray(MaxNLocator(min(count, 14), steps=ROUND_STEPS).tick_values(low, high))
    ticks: list[float] = []
    taken = -math.inf
    for tick in candidates.tolist():
        along = float(axis.position(tick))
        reach = (CHARACTER * len(number(tick)) / 2 if side == "x" else CHARACTER) + 3
        if -1e-9 <= along <= 1 + 1e-9 and along * pixels - reach >= taken:
            ticks.append(tick)
            taken = along * pixels + reach
    return ticks if len(ticks) > 1 else [low, high]
