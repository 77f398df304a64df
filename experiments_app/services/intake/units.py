"""A roster's units in memory, in forms that are small enough for millions."""

import math
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from experiments_app.engine.specification.fieldwork import RosterLayout
from experiments_app.tabular import Answers, id_keys

KEYS_AT_ONCE = 50_000  # a few megabytes


class Entry(NamedTuple):
    """A unit's fields."""

    label: str
    stratum: str
    cluster: str
    wave: int | None
    covariates: list[float | None]
    carried: list[str]


class Listing(Protocol):
    """Units that can be counted, and gone through more than once."""

    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Entry]: ...


class Entries:
    """Units by the key of their id. As bytes they take a third of the memory, and no garbage collection."""

    def __init__(self) -> None:
        self._pickled: dict[str, bytes] = {}

    def __len__(self) -> int:
        return len(self._pickled)

    def get(self, key: str) -> Entry | None:
        return Entry._make(pickle.loads(self._pickled[key])) if key in self._pickled else None

    def put(self, key: str, entry: Entry) -> None:
        self._pickled[key] = pickle.dumps(tuple(entry))


class NewUnits:
    """The rows of a file that have been accepted. The file's columns hold their fields, so this only marks them."""

    def __init__(
        self, answers: Answers, layout: RosterLayout, stratum: Callable[[str], str], cluster: Callable[[str], str]
    ) -> None:
        """`stratum` and `cluster` give a name's one spelling."""
        self._answers, self._layout, self._spellings = answers, layout, (stratum, cluster)
        self._accepted = bytearray(len(answers.ids))
        self._altered: dict[int, Entry] = {}  # by place in the file

    def __len__(self) -> int:
        return self._accepted.count(True)

    def __iter__(self) -> Iterator[Entry]:
        rows = compress(enumerate(self.offered()), self._accepted) if any(self._accepted) else ()
        return (self._altered.get(at, entry) for at, entry in rows)

    def accept(self, at: int, altered: Entry | None) -> None:
        self._accepted[at] = True
        if altered:
            self._altered[at] = altered

    def offered(self) -> Iterator[Entry]:
        """Every row of the file."""
        layout, ids, texts, values = self._layout, self._answers.ids, self._answers.texts, self._answers.values
        strata, clusters = (
            map(spelt, texts[name]) if name else repeat("")
            for name, spelt in zip((layout.stratum, layout.cluster), self._spellings, strict=True)
        )
        waves = map(_wave, _numbers(values[layout.wave])) if layout.wave else repeat(None)
        covariates = _across([_numbers(values[name]) for name in layout.covariates])
        carried = _across([texts[name] for name in layout.carry])
        return map(Entry, ids, strata, clusters, waves, covariates, carried)


def key_hashes(ids: Sequence[str]) -> NDArray[np.int64]:
    """Ids with different hashes are different ids. Hashes take a tenth of the memory of a set of keys."""
    runs = (id_keys(ids[at : at + KEYS_AT_ONCE]) for at in range(0, len(ids), KEYS_AT_ONCE))
    return np.fromiter(map(hash, chain.from_iterable(runs)), np.int64, len(ids))


def _wave(number: float | None) -> int | None:
    return int(number) if number and number.is_integer() else None


def _numbers(column: NDArray[np.float64]) -> Iterator[float | None]:
    return (None if math.isnan(x) else x for x in map(float, column))


def _across(columns: Sequence[Iterable[Any]]) -> Iterator[list[Any]]:
    """Each row's cells, which are none if there are no columns."""
    return map(list, zip(*columns, strict=True) if columns else repeat(()))
