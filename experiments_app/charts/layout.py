"""A panel for each factor."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import look

LABELS_WIDTH = 80  # pixels left of the panels


def panel_grid(count: int, narrow: bool, height: float) -> tuple[Figure, list[Axes], float]:
    """A figure, its panels on one vertical scale, and their rough width. The height is of one row, in pixels."""
    columns = 1 if narrow else 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure = look.new_figure(narrow, rows * height + 40 * (count > 1))
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count], (figure.bbox.width - LABELS_WIDTH) / columns
