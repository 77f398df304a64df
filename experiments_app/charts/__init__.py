"""Figures from plain arrays. Importing this package is cheap: matplotlib loads when the first figure is drawn."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .axis import Axis
from .response import Response

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Z_95 = 1.96  # standard errors on each side of a 95% interval

__all__ = ["Z_95", "Axis", "batches_figure", "cubes_figure", "render", "response_figure"]


def response_figure(
    axes: Sequence[Axis],
    objective: str,
    picture: Mapping[str, Any],
    best: Sequence[float] | None,
    region_bounds: Sequence[Sequence[float]] | None,
    *,
    narrow: bool = False,
    percent: bool = False,
) -> Figure:
    """The objective against the factors: a curve for one, maps for two, slices for more.

    `best` and `region_bounds` have an entry for each axis, in order. `narrow` is the layout for a phone.
    With `percent`, the objective is a share of 1, and 0.45 is shown as 45%.
    """
    from . import curves, look, maps

    draw = maps.draw if picture.get("map") else curves.draw
    with look.applied(narrow):
        return draw(Response(axes, objective, picture, best, region_bounds, percent), narrow)


def batches_figure(
    axes: Sequence[Axis],
    objective: str,
    batches: Mapping[int, Sequence[Mapping[str, Any] | None]],
    pooled: Sequence[Mapping[str, Any]],
    *,
    narrow: bool = False,
    percent: bool = False,
) -> Figure:
    """Each batch's own curves against those of all batches. Both have an entry for each axis, in order."""
    from . import batch_curves, look

    with look.applied(narrow):
        return batch_curves.draw(axes, objective, batches, pooled, narrow, percent)


def cubes_figure(
    axes: Sequence[Axis],
    steps: Sequence[Sequence[Mapping[str, Any]]],
    best: Sequence[float] | None,
    *,
    narrow: bool = False,
    every_step: bool = False,
) -> Figure:
    """The live and eliminated cubes. `steps` holds each decision's cubes, from the opening one to the one shown.

    For two factors only the last step is drawn, unless `every_step` asks for them all.
    """
    from . import cubes, look

    with look.applied(narrow):
        return cubes.draw(axes, steps, best, narrow, every_step)


def render(figure: Figure, format: str = "svg") -> bytes:
    """The figure as "svg", "png" or "pdf". Figures drawn from the same data give the same bytes."""
    from . import look

    return look.render(figure, format)
