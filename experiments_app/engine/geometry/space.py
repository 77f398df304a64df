"""The treatment space, and the three ways of naming a point in it.

value     the researcher's units
unit      0 to 1 over a factor's range, after any logarithm; distances are measured here
mark      where a cube starts or stops: an index into the deliverable values of a stepped or listed
          factor, and the unit coordinate of any other

Arrays of points are (n, d), with one column per factor.
"""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING

import numpy as np

from ..specification.formula import ROUNDING, holds, parse, sides
from ..specification.intervals import bounds_of
from ..specification.variables import Factor

if TYPE_CHECKING:
    from ..design import Design

RESOLUTION = 1e-4  # a factor with no step is rounded to about this share of its range, so that sheets are readable
TRIM_POINTS, TRIM_ROUNDS = 101, 3  # finds the end of a range to a millionth of it


class Axis:
    """A factor that can take any value in its range."""

    def __init__(self, factor: Factor) -> None:
        self.low, self.high = factor.bounds
        self.log = factor.scale == "log"
        self.end = float(factor.count or 1)  # the last mark
        self._width = np.log(self.high / self.low) if self.log else self.high - self.low

    def unit(self, value: np.ndarray) -> np.ndarray:
        return (np.log(value / self.low) if self.log else value - self.low) / self._width

    def value(self, unit: np.ndarray) -> np.ndarray:
        value = self.low * np.exp(unit * self._width) if self.log else self.low + unit * self._width
        return np.where(unit >= 1, self.high, np.maximum(value, self.low))

    def deliverable(self, unit: np.ndarray) -> np.ndarray:
        """The value nearest to each unit coordinate that can be delivered."""
        value = self.value(unit)
        digits = np.ceil(-np.log10(RESOLUTION * self._width * (value if self.log else 1)))
        up, down = 10.0 ** np.maximum(digits, 0), 10.0 ** np.maximum(-digits, 0)
        rounded = np.clip(np.rint(value * up / down) * down / up, self.low, self.high) + 0.0
        return np.where((unit <= 0) | (unit >= 1), value, rounded)

    def border(self, mark: np.ndarray) -> np.ndarray:
        """The unit coordinate of a mark."""
        return mark

    def mark(self, value: np.ndarray, *, after: bool = False) -> np.ndarray:
        """The mark just before each value, or just after it."""
        return np.clip(self.unit(np.clip(value, self.low, self.high)), 0, 1)

    def division(self, mark: np.ndarray) -> np.ndarray:
        """The value at which a mark divides the range."""
        return self.value(mark)

    def share(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """How much of the factor each cube covers: of its values, or of its log scale."""
        return self.border(stop) - self.border(start) if self.log else (stop - start) / self.end

    def first(self, start: np.ndarray) -> np.ndarray:
        """The lowest value of the cubes that start at these marks."""
        return self.deliverable(start)

    def last(self, stop: np.ndarray) -> np.ndarray:
        """The highest value of the cubes that stop at these marks."""
        return self.deliverable(stop)

    def middle(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """The mark that halves each cube; `start` where it cannot be halved."""
        return np.where(stop - start > 2 * RESOLUTION, (start + stop) / 2, start)

    def inside(self, start: np.ndarray, stop: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        """The deliverable value this fraction of the way through each cube."""
        return self.deliverable(start + fraction * (stop - start))


class DiscreteAxis(Axis):
    """A stepped or listed factor. Each value owns the stretch of the axis that is nearest to it."""

    def __init__(self, factor: Factor) -> None:
        super().__init__(factor)
        self._listed = np.array(factor.values, dtype=float) if factor.values else None
        self._step = float(factor.step or 1)
        self._digits = max(-int(Decimal(str(x)).as_tuple().exponent) for x in (self.low, self._step))

    def at(self, index: np.ndarray) -> np.ndarray:
        index = np.clip(index, 0, self.end - 1)
        if self._listed is not None:
            return self._listed[index.astype(int)]
        return np.clip(np.round(self.low + index * self._step, self._digits), self.low, self.high) + 0.0

    def _below(self, unit: np.ndarray) -> np.ndarray:
        value = self.value(unit)
        if self._listed is not None:
            return np.searchsorted(self._listed, value, side="right") - 1.0
        return np.floor((value - self.low) / self._step)

    def deliverable(self, unit: np.ndarray) -> np.ndarray:
        below = self._below(unit)
        return self.at(below + (unit > self._between(below + 1)))

    def _between(self, mark: np.ndarray) -> np.ndarray:
        return (self.unit(self.at(mark - 1)) + self.unit(self.at(mark))) / 2

    def border(self, mark: np.ndarray) -> np.ndarray:
        # The two end values own as much outside the range as inside it, so that equal steps get equal shares.
        before, after = self._between(np.array([1, self.end - 1]))
        inner = np.where(mark <= 0, -before, np.where(mark >= self.end, 2 - after, self._between(mark)))
        return (inner + before) / (2 - after + before)

    def mark(self, value: np.ndarray, *, after: bool = False) -> np.ndarray:
        nearest = self._below(super().mark(value)) + np.arange(-1, 3)[:, None]
        passed = (self.at(nearest) <= value) if after else (self.at(nearest) < value)
        return np.clip(nearest[0] + passed.sum(0), 0, self.end)

    def division(self, mark: np.ndarray) -> np.ndarray:
        return (self.at(mark - 1) + self.at(mark)) / 2

    def first(self, start: np.ndarray) -> np.ndarray:
        return self.at(start)

    def last(self, stop: np.ndarray) -> np.ndarray:
        return self.at(stop - 1)

    def middle(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        halfway = (self.unit(self.first(start)) + self.unit(self.last(stop))) / 2
        return np.minimum(np.maximum(self._below(halfway + 1e-12) + 1, start + 1), stop - 1)

    def inside(self, start: np.ndarray, stop: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        if not self.log:
            return self.at(np.minimum(np.floor(start + fraction * (stop - start)), stop - 1))
        low, high = self._between(start), self._between(stop)
        return np.clip(self.deliverable(low + fraction * (high - low)), self.first(start), self.last(stop))


class Space:
    def __init__(self, factors: Sequence[Factor], constraints: Sequence[str] = ()) -> None:
        self.factors, self.constraints = tuple(factors), tuple(constraints)
        self.names = tuple(factor.name for factor in factors)
        self.axes = tuple(DiscreteAxis(factor) if factor.count else Axis(factor) for factor in factors)
        self.d = len(self.axes)

    @classmethod
    def of(cls, design: "Design") -> "Space":
        return cls(design.factors, design.constraints)

    def allowed(self, treatments: np.ndarray) -> np.ndarray:
        """(n,) which of these treatments meet every constraint."""
        columns, allowed = dict(zip(self.names, treatments.T, strict=True)), np.ones(len(treatments), dtype=bool)
        for constraint in self.constraints:
            allowed &= holds(constraint, columns)
        return allowed

    def surely_forbids(self, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
        """(n,) boxes that some constraint can be proved to rule out whole. Others may be forbidden too."""
        ranges = {name: (lowest[:, k], highest[:, k]) for k, name in enumerate(self.names)}
        forbidden = np.zeros(len(lowest), dtype=bool)
        for left, sign, right in map(sides, self.constraints):
            first, second = bounds_of(parse(left), ranges), bounds_of(parse(right), ranges)
            if sign[0] in "<=":
                forbidden |= first[0] - second[1] > ROUNDING * np.abs(first[0])
            if sign[0] in ">=":
                forbidden |= second[0] - first[1] > ROUNDING * np.abs(second[0])
        return forbidden

    def trimmed(self, bounds: Mapping[str, Sequence[float]]) -> dict[str, list[float]]:
        """A box without the ends of its ranges that the constraints rule out, whatever the other factors are."""
        box = np.array([bounds[name] for name in self.names], dtype=float).T
        outer, inner = box, box[::-1]  # (2, d): each end of each range is searched for between these
        along = np.eye(self.d, dtype=bool)[:, None, None]
        for _ in range(TRIM_ROUNDS):
            points = np.linspace(self.unit(outer), self.unit(inner), TRIM_POINTS)
            tried = self.deliverable(points.reshape(-1, self.d)).reshape(points.shape).clip(*box)
            tried[0], tried[-1] = outer, inner
            # (d, TRIM_POINTS, 2, d): the slab between an end and each value tried
            lowest = np.where(along, np.minimum(tried, box), box[0])
            highest = np.where(along, np.maximum(tried, box), box[1])
            cut = self.surely_forbids(lowest.reshape(-1, self.d), highest.reshape(-1, self.d))
            first = cut.reshape(lowest.shape[:-1]).argmin(1).T[None]
            outer, inner = (np.take_along_axis(tried, at, 0)[0] for at in (np.maximum(first - 1, 0), first))
        return dict(zip(self.names, np.sort(inner, axis=0).T.tolist(), strict=True))

    def by_axis(self, step: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
        """Call step(axis, its column of each array) for every axis, and put the columns together."""
        return np.column_stack([step(axis, *(array[:, k] for array in arrays)) for k, axis in enumerate(self.axes)])

    def unit(self, treatments: np.ndarray) -> np.ndarray:
        return self.by_axis(Axis.unit, treatments)

    def deliverable(self, points: np.ndarray) -> np.ndarray:
        return self.by_axis(lambda axis, unit: axis.deliverable(unit), np.clip(points, 0, 1))

    def named(self, treatment: np.ndarray) -> dict[str, float]:
        return dict(zip(self.names, treatment.tolist(), strict=True))
