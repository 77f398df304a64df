"""What a batch assigns, and what came back. m counts a menu's entries, n a sheet's rows and d the factors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .decision import Decision

ADAPTIVE = "adaptive"
CONTROL = "control"


@dataclass(frozen=True, eq=False)
class Menu:
    """The treatments on offer in one batch."""

    treatments: np.ndarray  # (m, d) in the researcher's units
    arm: np.ndarray  # (m,) ADAPTIVE or CONTROL
    cube: np.ndarray  # (m,) index into the cubes of the decision that planned the batch, or -1
    probability: np.ndarray  # (m,) the chance that a row gets this entry's cube, or the control

    def __len__(self) -> int:
        return len(self.treatments)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A batch's rows, in random order, each with its entry of the menu."""

    factors: tuple[str, ...]
    menu: Menu
    choice: np.ndarray  # (n,) index into the menu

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
class History:
    """All that a decision may look at: the closed batches, and the decision that planned the last of them."""

    batches: tuple[Played, ...] = ()
    previous: Decision | None = None
