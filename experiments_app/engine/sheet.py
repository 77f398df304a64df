"""What a batch assigns, and what came back. m counts a menu's entries, n a sheet's rows and d the factors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from .decision import Decision
from .design import Design
from .roster import Roster

__all__ = [
    "ADAPTIVE",
    "ANCHOR",
    "CONFIRMATION",
    "CONTROL",
    "History",
    "Menu",
    "Pilot",
    "Played",
    "Roster",
    "Sheet",
    "Shortfall",
]

ADAPTIVE = "adaptive"
ANCHOR = "anchor"
CONFIRMATION = "confirmation"
CONTROL = "control"


class Shortfall(ValueError):
    """Why the next batch cannot be drawn, and the largest size that would do: 0 if none would."""

    def __init__(self, kind: Literal["money", "units", "replicates"], message: str, largest: int) -> None:
        super().__init__(kind, message, largest)
        self.kind, self.message, self.largest = kind, message, largest

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True, eq=False)
class Menu:
    """The treatments on offer in one batch."""

    treatments: np.ndarray  # (m, d) in the researcher's units
    arm: np.ndarray  # (m,) ADAPTIVE, ANCHOR, CONFIRMATION or CONTROL
    cube: np.ndarray  # (m,) index into the cubes of the decision that planned the batch, or -1
    probability: np.ndarray  # (m,) the chance that a row gets this entry; under the classic rule, its cube

    def __len__(self) -> int:
        return len(self.treatments)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A batch's rows, in random order, each with its entry of the menu."""

    factors: tuple[str, ...]
    menu: Menu
    choice: np.ndarray  # (n,) index into the menu
    unit: np.ndarray | None = None  # (n,) index into the roster
    cost: dict[str, float] | None = None  # "expected" and "worst" of this sheet, and "committed" before it

    def __len__(self) -> int:
        return len(self.choice)

    def __getitem__(self, factor: str) -> np.ndarray:
        if factor not in self.factors:
            raise KeyError(f"'{factor}' is not a factor. The factors are {', '.join(self.factors)}.")
        return self.menu.treatments[self.choice, self.factors.index(factor)]

    @property
    def treatments(self) -> np.ndarray:
        return self.menu.treatments[self.choice]

    @property
    def arm(self) -> np.ndarray:
        return self.menu.arm[self.choice]

    @property
    def probability(self) -> np.ndarray:
        return self.menu.probability[self.choice]


@dataclass(frozen=True, eq=False)
class Played:
    """A closed batch."""

    sheet: Sheet
    outcomes: Mapping[str, np.ndarray]  # each (n,), NaN where missing


@dataclass(frozen=True, eq=False)
class Pilot:
    """Results from before the study. They steer it, and never enter the report's claims."""

    treatments: np.ndarray  # (n, d)
    outcomes: Mapping[str, np.ndarray]

    @classmethod
    def from_columns(cls, design: Design, columns: Mapping[str, Sequence[float]]) -> "Pilot":
        arrays = {name: np.array(cells, dtype=float) for name, cells in columns.items()}
        return cls(np.column_stack([arrays.pop(factor.name) for factor in design.factors]), arrays)


@dataclass(frozen=True, eq=False)
class History:
    """All that a decision may look at: the closed batches, and the decision that planned the last of them."""

    batches: tuple[Played, ...] = ()
    previous: Decision | None = None
    roster: Roster | None = None
    pilot: Pilot | None = None

    def measured_as_in(self, design: Design) -> "History":
        """Without the measures that a later version of the design added."""
        names = [measure.name for measure in design.measures]
        batches = (Played(each.sheet, {name: each.outcomes[name] for name in names}) for each in self.batches)
        return replace(self, batches=tuple(batches))
