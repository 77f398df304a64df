"""What a study varies and what it measures."""

from decimal import Decimal
from itertools import pairwise
from math import inf
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from .validation import Name, Number, Part, Positive, Text

MAX_VALUES = 1000
FINEST_STEP = 1e-9  # of a range's larger end: neighbouring treatments stay distinct in a spreadsheet


def _steps(low: float, high: float, step: float) -> int:
    """Whole steps from low to high, counted in decimal so that 0.1 goes into 0.3 three times."""
    return int((Decimal(str(high)) - Decimal(str(low))) / Decimal(str(step)) + Decimal("1e-9"))


class Factor(Part):
    name: Name
    unit: Text | None = None
    values: Annotated[tuple[Number, ...], Field(min_length=2, max_length=MAX_VALUES)] | None = None
    low: Number | None = None
    high: Number | None = None
    step: Positive | None = None
    scale: Literal["linear", "log"] = "linear"

    @property
    def count(self) -> int | None:
        """How many values can be delivered, or None if any in the range can."""
        if self.values:
            return len(self.values)
        assert self.low is not None
        assert self.high is not None
        return _steps(self.low, self.high, self.step) + 1 if self.step else None

    @property
    def bounds(self) -> tuple[float, float]:
        """The lowest and highest deliverable values."""
        if self.values:
            return float(self.values[0]), float(self.values[-1])
        assert self.low is not None
        assert self.high is not None
        if not self.step:
            return float(self.low), float(self.high)
        last = Decimal(str(self.low)) + _steps(self.low, self.high, self.step) * Decimal(str(self.step))
        return float(self.low), float(min(float(last), self.high))

    @field_validator("values")
    @classmethod
    def _increasing(cls, values: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if values and any(later - earlier <= FINEST_STEP * abs(later) for earlier, later in pairwise(values)):
            raise ValueError("List the values from lowest to highest, each once.")
        return values

    @field_validator("low", "high", "step")
    @classmethod
    def _range_or_list(cls, value: float | None, info: ValidationInfo) -> float | None:
        if "values" not in info.data:
            return value
        if info.data["values"] and value is not None:
            raise ValueError("Give either a range or a list of values, not both.")
        if not info.data["values"] and value is None and info.field_name != "step":
            raise ValueError("Give both ends of the range, or a list of values.")
        return value

    @field_validator("high")
    @classmethod
    def _above_low(cls, high: float | None, info: ValidationInfo) -> float | None:
        low = info.data.get("low")
        if low is not None and high is not None and high - low <= FINEST_STEP * abs(high):
            raise ValueError(f"The high end must be above the low end, {low:g}.")
        return high

    @field_validator("step")
    @classmethod
    def _fits_range(cls, step: float | None, info: ValidationInfo) -> float | None:
        low, high = info.data.get("low"), info.data.get("high")
        if step is None or low is None or high is None:
            return step
        if step < FINEST_STEP * max(abs(low), abs(high)):
            raise ValueError("This step is too fine for the range. Use a larger one, or none.")
        if _steps(low, high, step) < 1:
            raise ValueError(f"The step must be no larger than the range, {high - low:g}.")
        return step

    @field_validator("scale")
    @classmethod
    def _log_of_positives(cls, scale: str, info: ValidationInfo) -> str:
        lowest = (info.data.get("values") or [info.data.get("low")])[0]
        if scale == "log" and lowest is not None and lowest <= 0:
            raise ValueError("A log scale needs values above 0. To try 0 as well, make it the control.")
        return scale


class Winsorising(Part):
    """Values beyond these count as these."""

    low: Number | None = None
    high: Number | None = None

    @field_validator("high")
    @classmethod
    def _above_low(cls, high: float | None, info: ValidationInfo) -> float | None:
        low = info.data.get("low")
        if low is None and high is None and "low" in info.data:
            raise ValueError("Give a low value, a high value or both.")
        if low is not None and high is not None and high <= low:
            raise ValueError(f"The high value must be above the low value, {low:g}.")
        return high


class Outcome(Part):
    name: Name
    kind: Literal["number", "binary"] = "number"
    low: Number | None = None
    high: Number | None = None
    unit: Text | None = None
    zero_when: Name | None = None
    winsorise: Winsorising | None = None

    @property
    def extremes(self) -> tuple[float, float]:
        """The least and the most that it can be, counting the 0 of a skipped question."""
        if self.kind == "binary":
            return 0, 1
        low, high = -inf if self.low is None else self.low, inf if self.high is None else self.high
        return (min(low, 0), max(high, 0)) if self.zero_when else (low, high)

    @field_validator("winsorise")
    @classmethod
    def _of_numbers(cls, winsorise: Winsorising | None, info: ValidationInfo) -> Winsorising | None:
        if winsorise and info.data.get("kind") == "binary":
            raise ValueError("A binary outcome is 0 or 1, and has no extreme values to winsorise.")
        return winsorise

    @field_validator("low", "high")
    @classmethod
    def _sound_limits(cls, limit: float | None, info: ValidationInfo) -> float | None:
        if limit is None:
            return None
        if info.data.get("kind") == "binary":
            raise ValueError("A binary outcome is 0 or 1, and takes no limits.")
        low = info.data.get("low")
        if low is not None and limit <= low:
            raise ValueError(f"The high limit must be above the low limit, {low:g}.")
        return limit
