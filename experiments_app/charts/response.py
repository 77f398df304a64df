"""What a figure of the response shows, whether as curves or as maps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .axis import Axis


@dataclass(frozen=True)
class Response:
    axes: Sequence[Axis]
    title: str
    picture: Mapping[str, Any]
    best: Sequence[float] | None  # this and the region have an entry for each axis
    region: Sequence[Sequence[float]] | None
    percent: bool  # the values are shares of 1
