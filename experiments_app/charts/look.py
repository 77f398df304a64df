"""The look that all figures share, and turning a figure into bytes."""

import io
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.figure import Figure

INK, MUTED, GRID, WHITE = "#1c2430", "#5b6675", "#e3e7ec", "#ffffff"
TEAL, LIGHT_TEAL = "#0f6b6b", "#6cc3bd"
AMBER, PALE_AMBER = "#c2620a", "#fcf1e3"
GREY, PALE_GREY = "#9aa4b1", "#e1e5eb"
PALE_ROSE = "#faeef0"

PIXELS_PER_INCH = 96  # as in CSS
WIDE, NARROW = 860, 320  # pixels; a card on a phone is about as wide, so its text keeps its size
RASTER_DPI = 2 * PIXELS_PER_INCH  # sharp on a dense screen

# Text is measured in the font that matplotlib ships, which is wider than any of these, so nothing overflows.
MEASURED_FONT = b"font-family: 'DejaVu Sans'"
SHOWN_FONT = b"font-family: system-ui, 'Segoe UI', Roboto, Arial, sans-serif"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # one would make a browser refuse the chart
NO_DATES: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
    "png": {},
}

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "blin",
    "pdf.fonttype": 42,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.labelpad": 6,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titlepad": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": GRID,
    **{f"{tick}.color": GREY for tick in ("xtick", "ytick")},
    **{f"{tick}.labelcolor": MUTED for tick in ("xtick", "ytick")},
    **{f"{tick}.labelsize": 9 for tick in ("xtick", "ytick")},
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.6,
    "legend.columnspacing": 1.2,
    "figure.labelsize": "medium",
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.hspace": 0.07,  # so that a factor's name is nearer its own panel than the next
    "figure.constrained_layout.w_pad": 0.08,
}

# matplotlib keeps its settings in one global, and some of them can be given in no other way.
_LOCK = threading.RLock()


@contextmanager
def applied(narrow: bool = False) -> Iterator[None]:
    """Draw with our settings and none from the machine, one thread at a time."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _LOCK, matplotlib.rc_context(defaults | STYLE | {"font.size": 9.5 if narrow else 10}):
        yield


def new_figure(narrow: bool, height: float) -> Figure:
    """An empty figure, this many pixels high before its legend."""
    width = NARROW if narrow else WIDE
    return Figure((width / PIXELS_PER_INCH, height / PIXELS_PER_INCH), dpi=PIXELS_PER_INCH, layout="constrained")


def add_legend(figure: Figure, entries: Sequence[tuple[Artist | tuple[Artist, ...], str]]) -> None:
    """A legend under the figure, which grows to hold it, in as few rows as fit."""
    handles, labels = zip(*entries, strict=True)
    for rows in range(1, len(entries) + 1):
        legend = figure.legend(handles, labels, loc="outside lower center", ncols=-(-len(entries) // rows))
        extent = legend.get_window_extent()
        if extent.width <= figure.bbox.width or rows == len(entries):
            break
        legend.remove()
    figure.set_figheight(figure.get_figheight() + extent.height / figure.dpi)


def render(figure: Figure, format: str) -> bytes:
    output = io.BytesIO()
    with applied(), warnings.catch_warnings():
        if format == "svg":  # the browser draws the text, in any script
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(output, format=format, dpi=RASTER_DPI, metadata=NO_DATES[format])
    if format != "svg":
        return output.getvalue()
    return NOT_IN_XML.sub("", output.getvalue().replace(MEASURED_FONT, SHOWN_FONT).decode()).encode()
