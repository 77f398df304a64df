"""A factor as the charts see it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Axis:
    label: str  # the name with its unit
    log: bool
    bounds: Sequence[float]  # lowest, highest
    values: Sequence[float] | None = None  # for a factor that lists them

    def position(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis these values are drawn, from 0 to 1."""
        scale = np.log if self.log else np.asarray
        low, high = scale(np.asarray(self.bounds, float))
        return (scale(np.asarray(values, float)) - low) / (high - low)

    def value(self, positions: ArrayLike) -> NDArray[np.float64]:
        """The reverse of `position`."""
        low, high = self.bounds
        along = np.asarray(positions, float)
        return low * (high / low) ** along if self.log else low + (high - low) * along

    def widen(self, bounds: NDArray[np.float64]) -> NDArray[np.float64]:
        """Stretch the (n, 2) inclusive bounds of cubes that fill this axis, so that neighbours meet halfway."""
        along = self.position(bounds).round(12)
        lows, highs = np.unique(along[:, 0]), np.unique(along[:, 1])
        touching = np.isin(highs[:-1], lows).all() and (along[:, 0] < along[:, 1]).all()
        if touching:
            return bounds
        before = np.append(lows[0], highs)[np.searchsorted(highs, along[:, 0], "left")]
        after = np.append(lows, highs[-1])[np.searchsorted(lows, along[:, 1], "right")]
        return self.value((along + np.column_stack([before, after])) / 2)
