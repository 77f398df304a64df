"""A roster as it grows, and what a new unit must agree with."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain

import numpy as np

from experiments_app.engine.specification.fieldwork import RosterLayout
from experiments_app.models import Study
from experiments_app.reads import queries
from experiments_app.reads.erased import GROUPS, Erased, id_columns, is_placeholder, is_telling, may_be_amount
from experiments_app.tabular import Answers, id_key, id_keys
from experiments_app.tabular.findings import quoted

from .units import Entries, Entry, NewUnits, key_hashes


def _first_spelling() -> Callable[[str], str]:
    seen: dict[str, str] = {}
    return cache(lambda text: seen.setdefault(id_key(text), text))


class Register:
    """For one file. Of the stored units, it holds the details of only those that the file lists."""

    def __init__(self, study: Study, layout: RosterLayout, answers: Answers) -> None:
        self.study, self.layout, self.key = study, layout, lru_cache(maxsize=1)(id_key)
        self.stored, self.repeated = Entries(), Entries()  # the second: new units that the file may list again
        self.clusters: dict[str, tuple[str, int | None]] = {}  # the stratum and wave of each
        self.imported = study.imported
        self.regained: dict[str, list[str]] = {}
        self.stratum, self.cluster = _first_spelling(), _first_spelling()
        self.added = NewUnits(answers, layout, self.stratum, self.cluster)
        hashes = np.sort(key_hashes(answers.ids))
        self._repeated_hashes = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
        self.erased = Erased(study)
        self.assigned: set[str] = set()  # the clusters that are on a sheet
        # A bundle's erased units, which only their details can point to, if this file lists the old roster again.
        self.lookalikes: list[Entry] = []
        self.size = queries.roster_size(study)
        if self.size:
            self._read_stored(answers.ids)

    def _read_stored(self, ids: Sequence[str]) -> None:
        listed, unrecognisable = set(id_keys(ids)), set(self.erased.stored.unrecognisable)
        for place, fields in enumerate(queries.units(self.study, *Entry._fields)):
            entry = self.respelt(Entry(*fields))
            self.clusters.setdefault(entry.cluster, (entry.stratum, entry.wave))
            if (key := id_key(entry.label)) in listed:
                self.stored.put(key, entry)
            if place in unrecognisable:
                self.lookalikes.append(entry)
        if not self.stored:
            self.lookalikes = []
        for batch in queries.batches(self.study) if self.layout.cluster else ():
            self.assigned.update(
                queries.assignments(batch).values_list("unit__cluster", flat=True).distinct().order_by()
            )

    def known(self, entry: Entry) -> Entry | None:
        """The unit that has this entry's id."""
        key = self.key(entry.label)
        return self.stored.get(key) or self.repeated.get(key)

    def respelt(self, entry: Entry) -> Entry:
        """North and north are one stratum."""
        return Entry(entry.label, self.stratum(entry.stratum), self.cluster(entry.cluster), *entry[3:])

    def without_erased(self, entry: Entry) -> Entry:
        """The row as erasure would have left it, where it gives an erased id as its group or in a carried cell."""
        if not self.erased:
            return entry
        if known := self.known(entry):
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
        added = ((unit.label, unit.carried) for unit in self.added)
        return id_columns(chain(queries.units(self.study, "label", "carried"), added))

    def has(self, entry: Entry) -> bool:
        known = self.known(entry)
        if known is None or known[1:-1] != entry[1:-1]:
            return False
        if self.erased and is_placeholder(known.label):
            return True
        if self.imported and not any(known.carried) and any(entry.carried):
            return self.regained.setdefault(known.label, entry.carried) == entry.carried
        return known.carried == entry.carried

    def add(self, at: int, offered: Entry, entry: Entry) -> None:
        """Takes the file's row at that place, which an erasure may have made into another entry."""
        self.added.accept(at, None if entry == offered else entry)
        if hash(key := self.key(entry.label)) in self._repeated_hashes:
            self.repeated.put(key, entry)
        self.clusters.setdefault(entry.cluster, (entry.stratum, entry.wave))

    def fault(self, entry: Entry) -> str | None:
        layout = self.layout
        if self.known(entry):
            return f"{quoted(entry.label)} is already on the roster with other details. Each unit needs its own id."
        if fault := self._undoes_erasure(entry):
            return fault
        for column, value in ((layout.stratum, entry.stratum), (layout.cluster, entry.cluster)):
            if column and not value:
                return f"{column} is blank. Every unit needs one."
        if layout.wave and entry.wave is None:
            return f"{layout.wave} must be the number of the batch that the unit is for."
        placed = entry.stratum, entry.wave
        if layout.cluster and (first := self.clusters.get(entry.cluster, placed)) != placed:
            at = int(first[0] == placed[0])
            return (
                f"{layout.cluster} {quoted(entry.cluster)} is in {(layout.stratum, layout.wave)[at]} "
                f"{quoted(str(first[at]))} and also in {quoted(str(placed[at]))}. "
                "If these are two places, give them different names."
            )
        if entry.cluster in self.assigned:
            return f"{layout.cluster} {quoted(entry.cluster)} is already on a sheet, so nobody can join it."
        return None

    def _undoes_erasure(self, entry: Entry) -> str | None:
        if is_placeholder(entry.label):
            return f"{quoted(entry.label)} marks an erased participant, and cannot be a new unit's id."
        for role in GROUPS if self.erased else ():
            if self.erased.has(getattr(entry, role), role):
                return f"{getattr(self.layout, role)} is an erased participant's id. Use its name in the data file."
        for unit in self.lookalikes:
            groups = (getattr(unit, role) in (unit.label, getattr(entry, role)) for role in GROUPS)
            if all(groups) and (unit.wave, unit.covariates) == (entry.wave, entry.covariates):
                return (
                    f"{quoted(entry.label)} may be a participant who was erased before the study was imported. "
                    "If they are new, add them in a file that lists only new units."
                )
        return None


def _texts(entry: Entry) -> list[str]:
    return [entry.stratum, entry.cluster, *entry.carried]
