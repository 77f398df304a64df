"""Marks that mean the same in every figure."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .labels import number
from .look import AMBER, WHITE

Entry = tuple[Artist | tuple[Artist, ...], str]  # one line of a legend
REGION = "Where the best may lie"


def mark_best(panel: Axes, x: float, y: float, best: Sequence[float]) -> Entry:
    """A diamond, so that it differs from the other marks in shape as well as colour."""
    (mark,) = panel.plot([x], [y], "D", color=AMBER, markersize=8.5, mec=WHITE, mew=1.3, zorder=6, clip_on=False)
    mark.set_in_layout(False)
    return mark, "Recommended" + f": {' and '.join(number(value, 6) for value in best)}" * (len(best) <= 2)
