"""What every database can store, and UTF-8 and JSON can spell."""

import math
import re
from collections.abc import Mapping
from typing import Any

MAX_DEPTH = 32  # several times that of a design or a bundle's record
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # NUL, and half of a surrogate pair


def unstorable(value: Any, depth: int = 0) -> str | None:
    """The first thing in a text, a number or a JSON document that is not, as a phrase."""
    if isinstance(value, str):
        return f"the character U+{ord(found[0]):04X}" if (found := UNSTORABLE.search(value)) else None
    if isinstance(value, float):
        return None if math.isfinite(value) else "a number that is not finite"
    if not isinstance(value, Mapping | list | tuple):
        return None
    if depth == MAX_DEPTH:
        return f"more than {MAX_DEPTH} levels of nesting"
    parts = [*value, *value.values()] if isinstance(value, Mapping) else value
    return next(filter(None, (unstorable(part, depth + 1) for part in parts)), None)
