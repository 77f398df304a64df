"""A roster as it grows, and what a new unit must agree with."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from experiments_app import queries
from experiments_app.engine.specification.fieldwork import RosterLayout
from experiments_app.erased import GROUPS, Erased, id_columns, is_placeholder, is_telling, may_be_amount
from experiments_app.models import Study
from experiments_app.tabular import id_key
from experiments_app.tabular.findings import quoted


class Entry(NamedTuple):
    """A unit's fields."""

    label: str
    stratum: str
    cluster: str
    wave: int | None
    covariates: list[float | None]
    carried: list[str]


def _first_spelling() -> Callable[[str], str]:
    seen: dict[str, str] = {}
    return cache(lambda text: seen.setdefault(id_key(text), text))


class Register:
    def __init__(self, study: Study, layout: RosterLayout) -> None:
        self.layout, self.key = layout, lru_cache(maxsize=1)(id_key)
        self.units: dict[str, Entry] = {}
        self.clusters: dict[str, Entry] = {}
        self.imported = study.imported
        self.regained: dict[str, list[str]] = {}
        self.stratum, self.cluster = _first_spelling(), _first_spelling()
        self.erased = Erased(study)
        self.unrecognisable: list[Entry] = []
        places = set(self.erased.stored.unrecognisable)
        for place, fields in enumerate(queries.units(study, *Entry._fields)):
            entry = self.add(self.respelt(Entry(*fields)))
            if place in places:
                self.unrecognisable.append(entry)
        self.assigned: set[str] = set()
        if layout.cluster:
            for batch in queries.batches(study):
                self.assigned.update(queries.assignments(batch).values_list("unit__cluster", flat=True))

    def respelt(self, entry: Entry) -> Entry:
        """North and north are one stratum."""
        return Entry(entry.label, self.stratum(entry.stratum), self.cluster(entry.cluster), *entry[3:])

    def without_erased(self, entry: Entry) -> Entry:
        """The row as erasure would have left it, where it gives an erased id as its group or in a carried cell."""
        if not self.erased:
            return entry
        if known := self.units.get(self.key(entry.label)):
            stratum, cluster, *carried = (
                stored if is_placeholder(stored) else given
                for stored, given in zip(_texts(known), _texts(entry), strict=True)
            )
            entry = entry._replace(stratum=stratum, cluster=cluster, carried=carried)
            if carried == known.carried:
                return entry
        return entry._replace(carried=["" if self._is_erased(at, c) else c for at, c in enumerate(entry.carried)])

    def _is_erased(self, column: int, cell: str) -> bool:
        return is_telling(cell) and self.erased.has(cell) and (not may_be_amount(cell) or column in self._id_columns)

    @cached_property
    def _id_columns(self) -> set[int]:
        return id_columns((unit.label, unit.carried) for unit in self.units.values())

    def lookalikes(self, ids: Iterable[str]) -> list[Entry]:
        """A bundle's erased units, which only their details can point to, if this file lists the old roster again."""
        again = self.unrecognisable and any(id_key(text) in self.units for text in ids)
        return self.unrecognisable if again else []

    def has(self, entry: Entry) -> bool:
        known = self.units.get(self.key(entry.label))
        if known is None or known[1:-1] != entry[1:-1]:
            return False
        if self.erased and is_placeholder(known.label):
            return True
        if self.imported and not any(known.carried) and any(entry.carried):
            return self.regained.setdefault(known.label, entry.carried) == entry.carried
        return known.carried == entry.carried

    def add(self, entry: Entry) -> Entry:
        self.units[self.key(entry.label)] = entry
        self.clusters.setdefault(entry.cluster, entry)
        return entry

    def fault(self, entry: Entry, lookalikes: list[Entry]) -> str | None:
        layout = self.layout
        if self.key(entry.label) in self.units:
            return f"{quoted(entry.label)} is already on the roster with other details. Each unit needs its own id."
        if fault := self._undoes_erasure(entry, lookalikes):
            return fault
        for column, value in ((layout.stratum, entry.stratum), (layout.cluster, entry.cluster)):
            if column and not value:
                return f"{column} is blank. Every unit needs one."
        if layout.wave and entry.wave is None:
            return f"{layout.wave} must be the number of the batch that the unit is for."
        first = self.clusters.get(entry.cluster, entry) if layout.cluster else entry
        for column, own, other in (
            (layout.stratum, entry.stratum, first.stratum),
            (layout.wave, entry.wave, first.wave),
        ):
            if own != other:
                return (
                    f"{layout.cluster} {quoted(entry.cluster)} is in {column} {quoted(str(other))} and also in "
                    f"{quoted(str(own))}. If these are two places, give them different names."
                )
        if entry.cluster in self.assigned:
            return f"{layout.cluster} {quoted(entry.cluster)} is already on a sheet, so nobody can join it."
        return None

    def _undoes_erasure(self, entry: Entry, lookalikes: list[Entry]) -> str | None:
        if is_placeholder(entry.label):
            return f"{quoted(entry.label)} marks an erased participant, and cannot be a new unit's id."
        for role in GROUPS if self.erased else ():
            if self.erased.has(getattr(entry, role), role):
                return f"{getattr(self.layout, role)} is an erased participant's id. Use its name in the data file."
        for unit in lookalikes:
            groups = (getattr(unit, role) in (unit.label, getattr(entry, role)) for role in GROUPS)
            if all(groups) and (unit.wave, unit.covariates) == (entry.wave, entry.covariates):
                return (
                    f"{quoted(entry.label)} may be a participant who was erased before the study was imported. "
                    "If they are new, add them in a file that lists only new units."
                )
        return None


def _texts(entry: Entry) -> list[str]:
    return [entry.stratum, entry.cluster, *entry.carried]
