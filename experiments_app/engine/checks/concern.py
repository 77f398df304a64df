"""The shape of a reason to hold a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..design import Design, DesignError

MOST_ROWS = 20  # named in one concern: enough to find the fault in the file


@dataclass(frozen=True, eq=False)
class Concern:
    kind: Literal["response", "wild", "scale", "skip_logic", "undefined"]
    message: str
    remedy: str
    rows: Sequence[int] | np.ndarray = ()  # of the sheet, from 0
    amendment: dict[str, Any] | None = None  # top-level keys of the design, whose replacement settles it
    amendment_label: str | None = None

    def to_dict(self) -> dict[str, Any]:
        rows = [int(row) for row in self.rows[:MOST_ROWS]]
        return vars(self) | {"rows": rows, "amendment_label": self.amendment_label if self.amendment else None}


def outcome_amendment(design: Design, name: str, settings: Mapping[str, Any]) -> dict[str, Any] | None:
    """The amendment that gives one outcome these settings, or None if the design would not be valid with them."""
    document = design.to_dict()
    amendment = {"outcomes": [{**each, **settings} if each["name"] == name else each for each in document["outcomes"]]}
    try:
        Design.from_dict(document | amendment)
    except DesignError:
        return None
    return amendment
