"""Arranging a figure: its title, and a panel for each factor."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import look
from .labels import wrapped

LABELS_WIDTH = 80  # pixels left of the panels
MOST_PANELS = 9  # for batches: more would not fit a printed page


def panel_grid(count: int, narrow: bool, height: float) -> tuple[Figure, list[Axes], float]:
    """A figure, its panels on one vertical scale, and their rough width. The height is of one row, in pixels."""
    columns = 1 if narrow else 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    figure = look.new_figure(narrow, rows * height)
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count], (figure.bbox.width - LABELS_WIDTH) / columns


def add_title(figure: Figure, text: str) -> None:
    """A title over all the panels. The figure grows to hold it."""
    title = figure.suptitle(wrapped(text, figure.bbox.width - 20, 4), x=8 / figure.bbox.width, ha="left", fontsize=10.5)
    figure.set_figheight(figure.get_figheight() + title.get_window_extent().height / figure.dpi)
