"""A stored value as JSON can carry it."""

from typing import Any

import python_calamine as calamine

WHOLE = 1e21  # below this, a whole number is written out in digits


def plain(value: Any) -> str | float:
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < WHOLE else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, calamine.CellError):
        return value.value
    return value if isinstance(value, int) else str(value)
