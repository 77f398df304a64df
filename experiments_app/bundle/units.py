"""A roster as columns, which take far less memory than its rows would."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from experiments_app.engine import Design
from experiments_app.engine.sheet import Roster
from experiments_app.engine.specification.fieldwork import RosterLayout

STRETCH = 20_000  # rows that are held as Python objects at one time


def stretches(count: int) -> Iterator[slice]:
    return (slice(start, min(start + STRETCH, count)) for start in range(0, count, STRETCH))


@dataclass(frozen=True, eq=False)
class Units:
    """u counts units and c covariates."""

    names: np.ndarray  # (3, u) id, stratum and cluster; blank where the design has none
    wave: np.ndarray  # (u,) from 1; 0 if the design has none
    covariates: np.ndarray  # (u, c), NaN where missing

    @classmethod
    def gather(cls, design: Design, parts: Iterable[Sequence[Sequence[Any]]]) -> "Units":
        """Each part has the columns of some units: id, stratum, cluster, wave, and each unit's covariates."""
        width = len(design.roster.covariates) if design.roster else 0
        names: list[np.ndarray] = [np.empty((3, 0), StringDType())]
        waves, numbers = [np.empty(0, int)], [np.empty((0, width))]
        for *texts, wave, covariates in parts:
            names.append(np.array(texts, StringDType()))
            waves.append(np.array([each or 0 for each in wave], int))
            numbers.append(np.array(covariates, float))
        return cls(np.concatenate(names, axis=1), np.concatenate(waves), np.concatenate(numbers))

    def __len__(self) -> int:
        return len(self.wave)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Units":
        return Units(self.names[:, chosen], self.wave[chosen], self.covariates[chosen])

    def named(self, layout: RosterLayout) -> Iterator[list[str]]:
        """The columns of ids, strata and clusters, whichever the design uses."""
        return (column.tolist() for column in compress(self.names, [layout.id, layout.stratum, layout.cluster]))

    def roster(self, design: Design) -> Roster | None:
        plain: list[Any] = [*self.names, self.wave]
        return Roster.from_fields(design, plain, self.covariates) if len(self) else None
