"""Adding units to a study's roster."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from experiments_app import queries
from experiments_app.engine import Design
from experiments_app.engine.design import MAX_BATCHES, MAX_PARTICIPANTS
from experiments_app.engine.specification.fieldwork import RosterLayout
from experiments_app.models import Batch, RosterFile, Study, Unit, User, bulk
from experiments_app.tabular import Answers, Choices, Field, Problem, id_key, read_answers
from experiments_app.tabular.findings import quoted

from . import batches, files
from .changes import Refusal, WrongStatus, locked, record, require_draft, require_idle


class Entry(NamedTuple):
    """A unit's fields."""

    label: str
    stratum: str
    cluster: str
    wave: int | None
    covariates: list[float | None]
    carried: list[str]


@dataclass(frozen=True)
class RosterPreview:
    answers: Answers  # the header, the mapping, open questions and what was set aside
    entries: list[Entry]  # the units that would be added
    problems: list[Problem]  # a row with one is left out, unless only a covariate is at fault: that becomes missing
    already_stored: int
    size_before: int
    regained: dict[int, list[str]]  # by a unit's key: its carried cells, which a bundle left out

    @property
    def counts(self) -> dict[str, int]:
        invalid = len({problem.row for problem in self.problems})
        return {"added": len(self.entries), "already_stored": self.already_stored, "invalid": invalid}

    def all_problems(self) -> list[Problem]:
        return self.problems


def preview_roster(study: Study, content: bytes, choices: Choices, design: Design | None = None) -> RosterPreview:
    """`design` tries out columns that the draft does not name yet."""
    layout = (design or study.design).roster
    if layout is None:
        raise Refusal("Name the roster's columns in the design first, under `roster`.", "roster")
    numbers = [Field(name, False, None, None) for name in layout.covariates]
    numbers += [Field(layout.wave, False, 1, MAX_BATCHES)] if layout.wave else []
    texts = list(dict.fromkeys(filter(None, [layout.stratum, layout.cluster, *layout.carry])))
    answers = read_answers(content, id_name=layout.id, fields=numbers, texts=texts, choices=choices, every_column=True)
    register = _Register(study, layout)
    size_before, entries, problems = len(register.units), [], list(answers.problems)
    faulty_waves = {problem.row for problem in problems if problem.column == answers.columns.get(layout.wave or "")}
    already_stored = 0
    for row, entry in _entries(answers, layout) if not answers.questions else ():
        entry = register.respelt(entry)
        if register.has(entry):
            already_stored += 1
        elif not (fault := register.fault(entry)):
            entries.append(register.add(entry))
        elif not (layout.wave and row in faulty_waves):
            problems.append(Problem(row, None, "unit", f"Row {row}: {fault}"))
    problems.sort(key=lambda each: each.row or 0)
    return RosterPreview(answers, entries, problems, already_stored, size_before, _unassigned(study, register.regained))


def add_units(
    *, study: Study, user: User, name: str, content: bytes, choices: Choices, consent: files.Consent
) -> dict[str, int]:
    """Adds the file's new units, all or none. They can be drawn from the next sheet on."""
    seen, layout = preview_roster(study, content, choices), study.design.roster
    require_settled(seen, consent)
    if seen.regained:
        _restore_carried(study, user, seen.regained)
    if not seen.entries:
        return seen.counts
    with staged(study, name, seen.entries) as file, locked(study) as study:
        require_idle(study)
        if queries.roster_size(study) != seen.size_before or study.design.roster != layout:
            raise WrongStatus("The roster changed while the file was being read. Upload it again.")
        RosterFile.objects.filter(pk=file.pk).update(published=True)
        if study.status == Study.Status.WAITING:
            batches.reconsider(study)
        record(study, user, "units_added", **seen.counts)
    return seen.counts


def _unassigned(study: Study, carried: dict[str, list[str]]) -> dict[int, list[str]]:
    """Of the units with these ids, only those on no sheet, since an issued sheet never changes."""
    if not carried:
        return {}
    issued = study.batches.exclude(status=Batch.Status.PENDING)
    assigned = {key for batch in issued for key in queries.assignments(batch).values_list("unit_id", flat=True)}
    units = queries.units(study, "pk", "label")
    return {key: carried[label] for key, label in units if label in carried and key not in assigned}


def _restore_carried(seen: Study, user: User, carried: dict[int, list[str]]) -> None:
    with locked(seen) as study:
        require_idle(study)
        if study.updated_at != seen.updated_at:
            raise WrongStatus("The study changed while the file was being read. Upload it again.")
        bulk.update(Unit, "carried", [(json.dumps(cells), key) for key, cells in carried.items()])
        if not all("".join(cells).isascii() for cells in carried.values()):
            queries.roster_files(study).update(ascii=False)
        record(study, user, "carried_restored", units=len(carried))


@contextmanager
def staged(study: Study, name: str, entries: list[Entry]) -> Iterator[RosterFile]:
    """Writes units that no query sees, and deletes them again unless the block publishes their file."""
    plain = all("".join([*entry[:3], *entry.carried]).isascii() for entry in entries)
    file = RosterFile.objects.create(study=study, name=name, size=len(entries), ascii=plain)
    try:
        rows = (
            (key, *entry[:4], json.dumps(entry.covariates), json.dumps(entry.carried))
            for key, entry in enumerate(entries, file.first_key)
        )
        bulk.insert(Unit, ["id", *Entry._fields], rows)
        yield file
    finally:
        if not queries.roster_files(study).filter(pk=file.pk).exists():
            file.delete_with_rows()


def require_settled(seen: RosterPreview, consent: files.Consent) -> None:
    files.require_settled(seen.answers.questions, consent, seen.problems)
    if not seen.entries and not seen.already_stored:
        raise Refusal("The file lists no units.", "file")
    if seen.size_before + len(seen.entries) > MAX_PARTICIPANTS:
        raise Refusal(f"A roster can have at most {MAX_PARTICIPANTS:,} units.", "file")


def remove_roster(*, study: Study, user: User) -> None:
    with locked(study) as study:
        require_draft(study, "its roster can only be added to")
        for file in queries.roster_files(study):
            file.delete_with_rows()
        record(study, user, "roster_removed")


def _entries(answers: Answers, layout: RosterLayout) -> Iterator[tuple[int, Entry]]:
    numbers = {name: [None if math.isnan(x) else x for x in cells.tolist()] for name, cells in answers.values.items()}
    texts, blank = answers.texts, [""] * len(answers.ids)
    strata, clusters = texts.get(layout.stratum or "", blank), texts.get(layout.cluster or "", blank)
    for at, (row, label) in enumerate(zip(answers.rows.tolist(), answers.ids, strict=True)):
        wave = numbers[layout.wave][at] if layout.wave else None
        whole = int(wave) if wave and wave.is_integer() else None
        covariates = [numbers[name][at] for name in layout.covariates]
        yield row, Entry(label, strata[at], clusters[at], whole, covariates, [texts[name][at] for name in layout.carry])


def _first_spelling() -> Callable[[str], str]:
    seen: dict[str, str] = {}
    return cache(lambda text: seen.setdefault(id_key(text), text))


class _Register:
    """The roster as it grows, and what a new unit must agree with."""

    def __init__(self, study: Study, layout: RosterLayout) -> None:
        self.layout, self.key = layout, lru_cache(maxsize=1)(id_key)
        self.units: dict[str, Entry] = {}
        self.clusters: dict[str, Entry] = {}
        self.imported = study.imported
        self.regained: dict[str, list[str]] = {}
        self.stratum, self.cluster = _first_spelling(), _first_spelling()
        for fields in queries.units(study, *Entry._fields):
            self.add(self.respelt(Entry(*fields)))
        self.assigned: set[str] = set()
        if layout.cluster:
            for batch in queries.batches(study):
                self.assigned.update(queries.assignments(batch).values_list("unit__cluster", flat=True))

    def respelt(self, entry: Entry) -> Entry:
        """North and north are one stratum."""
        return Entry(entry.label, self.stratum(entry.stratum), self.cluster(entry.cluster), *entry[3:])

    def has(self, entry: Entry) -> bool:
        known = self.units.get(self.key(entry.label))
        if known is None or known[1:-1] != entry[1:-1]:
            return False
        if self.imported and not any(known.carried) and any(entry.carried):
            return self.regained.setdefault(known.label, entry.carried) == entry.carried
        return known.carried == entry.carried

    def add(self, entry: Entry) -> Entry:
        self.units[self.key(entry.label)] = entry
        self.clusters.setdefault(entry.cluster, entry)
        return entry

    def fault(self, entry: Entry) -> str | None:
        layout = self.layout
        if self.key(entry.label) in self.units:
            return f"{quoted(entry.label)} is already on the roster with other details. Each unit needs its own id."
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
