"""The units that a study may enrol, as codes. u counts units and c covariates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from .design import Design


@dataclass(frozen=True, eq=False)
class Roster:
    """A unit is its index. Codes run from 0 in order of first appearance, so adding units changes none."""

    stratum: np.ndarray | None  # (u,)
    cluster: np.ndarray | None  # (u,)
    wave: np.ndarray | None  # (u,) from 1
    covariates: np.ndarray  # (u, c), NaN where missing
    withdrawn: tuple[int, ...] = ()  # units that no later sheet may draw

    def __len__(self) -> int:
        return len(self.covariates)

    @classmethod
    def from_fields(cls, design: "Design", plain: Sequence[Sequence[Any]], covariates: np.ndarray) -> "Roster":
        """From the columns of ids, strata, clusters and waves, whichever the design uses, and (u, c) covariates."""
        layout = design.roster
        headers = [layout.id, layout.stratum, layout.cluster, layout.wave, *layout.covariates] if layout else []
        columns = zip(headers, [*plain, *covariates.T], strict=True)
        return cls.from_columns(design, {header: column for header, column in columns if header})

    @classmethod
    def from_columns(cls, design: "Design", columns: Mapping[str, Any]) -> "Roster":
        layout = design.roster
        if layout is None:
            raise ValueError("The design has no roster. Name the roster's columns in the design first.")
        for header in layout.analysed:
            if header not in columns:
                raise ValueError(f"The roster needs a column called '{header}'.")
            if len(columns[header]) != len(columns[layout.id]):
                raise ValueError(f"The roster's '{header}' needs one value for each '{layout.id}'.")
        covariates = np.empty((len(columns[layout.id]), len(layout.covariates)))
        for k, header in enumerate(layout.covariates):
            covariates[:, k] = _numbers(header, columns[header])
        stratum, cluster = (_codes(name, columns[name]) if name else None for name in (layout.stratum, layout.cluster))
        wave = _waves(layout.wave, columns[layout.wave]) if layout.wave else None
        for name, codes in ((layout.stratum, stratum), (layout.wave, wave)):
            if layout.cluster and cluster is not None and codes is not None:
                astray = codes != codes[np.unique(cluster, return_index=True)[1]][cluster]
                if astray.any():
                    label = list(columns[layout.cluster])[astray.argmax()]
                    raise ValueError(f"{layout.cluster} '{label}' has more than one {name}. A cluster must have one.")
        return cls(stratum, cluster, wave, covariates)


def _codes(header: str, labels: Iterable[Any]) -> np.ndarray:
    known: dict[Any, int] = {}
    codes = np.array([known.setdefault(label, len(known)) for label in labels], dtype=int)
    for label, code in known.items():
        if label is None or label != label or label == "":
            raise ValueError(f"'{header}' is blank at index {(codes == code).argmax()}. Give every unit one.")
    return codes


def _numbers(header: str, values: Any) -> np.ndarray:
    try:
        numbers = np.array(values, dtype=float)
    except (TypeError, ValueError):
        numbers = np.array(np.inf)
    if numbers.ndim != 1 or np.isinf(numbers).any():
        raise ValueError(f"'{header}' must hold numbers, with NaN where they are missing.")
    return numbers


def _waves(header: str, values: Any) -> np.ndarray:
    waves = _numbers(header, values)
    wrong = ~((waves >= 1) & (waves < 2**31) & (waves % 1 == 0))
    if wrong.any():
        raise ValueError(f"'{header}' is {waves[wrong][0]:g} at index {wrong.argmax()}. Use whole numbers from 1.")
    return waves.astype(int)
