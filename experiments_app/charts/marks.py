"""Marks that mean the same in every figure."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .look import AMBER, WHITE

Entry = tuple[Artist | tuple[Artist, ...], str]  # one line of a legend
REGION = "Where the best may lie"


def mark_best(panel: Axes, x: float, y: float) -> Entry:
    """A diamond, so that it differs from the other marks in shape as well as colour."""
    (mark,) = panel.plot([x], [y], "D", color=AMBER, markersize=8.5, mec=WHITE, mew=1.3, zorder=6, clip_on=False)
    mark.set_in_layout(False)
    return mark, "Estimated best"
