"""Adding units to a study's roster."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from pydantic_core import to_json

from experiments_app.engine import Design
from experiments_app.engine.design import MAX_BATCHES, MAX_PARTICIPANTS
from experiments_app.models import Batch, Erasures, RosterFile, Study, Unit, User, bulk
from experiments_app.reads import headcounts, queries
from experiments_app.reads.erased import SET_ASIDE, Erased
from experiments_app.services.changes import Refusal, WrongStatus, locked, record, require_draft, require_idle
from experiments_app.services.running import batches
from experiments_app.tabular import Answers, Choices, Field, Problem, read_answers

from . import files
from .register import Register
from .units import Entry, Listing, NewUnits


@dataclass(frozen=True)
class RosterPreview:
    answers: Answers  # the header, the mapping, open questions and what was set aside
    entries: NewUnits  # the units that would be added
    problems: list[Problem]  # a row with one is left out, unless only a covariate is at fault: that becomes missing
    already_stored: int
    size_before: int
    erased_before: tuple[int, ...]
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
    register, problems = Register(study, layout, answers), list(answers.problems)
    faulty_waves = {
        problem.row for problem in problems if layout.wave and problem.column == answers.columns.get(layout.wave)
    }
    already_stored = erased = 0
    for at, offered in enumerate(() if answers.questions else register.added.offered()):
        entry = register.without_erased(offered)
        if register.has(entry):
            already_stored += 1
        elif register.erased.has(entry.label):
            erased += 1
        elif not (fault := register.fault(entry)):
            register.add(at, offered, entry)
        elif (row := int(answers.rows[at])) not in faulty_waves:
            problems.append(Problem(row, None, "unit", f"Row {row}: {fault}"))
    problems.sort(key=lambda each: each.row or 0)
    if erased:
        answers = replace(answers, set_aside=answers.set_aside | {SET_ASIDE: erased})
    regained = _unassigned(study, register.regained)
    return RosterPreview(
        answers, register.added, problems, already_stored, register.size, register.erased.places, regained
    )


def add_units(
    *, study: Study, user: User, name: str, content: bytes, choices: Choices, consent: files.Consent
) -> dict[str, int]:
    """Adds the file's new units, all or none. They can be drawn from the next sheet on."""
    counts = _store(study, user, name, content, choices, consent)  # which lets go of the file's columns
    if counts["added"]:
        headcounts.of_roster(study)  # packs and counts it now, so that no sheet or page waits for that
    return counts


def _store(
    study: Study, user: User, name: str, content: bytes, choices: Choices, consent: files.Consent
) -> dict[str, int]:
    seen, layout = preview_roster(study, content, choices), study.design.roster
    require_settled(seen, consent)
    if seen.regained:
        _restore_carried(study, user, seen.regained)
    if not seen.entries:
        return seen.counts
    with staged(study, name, seen.entries) as file, locked(study) as study:
        require_idle(study)
        now = queries.roster_size(study), Erased(study).places, study.design.roster
        if now != (seen.size_before, seen.erased_before, layout):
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
def staged(study: Study, name: str, entries: Listing) -> Iterator[RosterFile]:
    """Writes units that no query sees, and deletes them again unless the block publishes their file."""
    file = RosterFile.objects.create(study=study, name=name, size=len(entries), ascii=True)

    def rows() -> Iterator[tuple[object, ...]]:
        for key, (label, stratum, cluster, wave, covariates, carried) in enumerate(entries, file.first_key):
            cells = to_json(carried).decode()  # it leaves accented letters as they are
            file.ascii = file.ascii and (label + stratum + cluster + cells).isascii()
            yield key, label, stratum, cluster, wave, to_json(covariates).decode(), cells

    try:
        bulk.insert(Unit, ["id", *Entry._fields], rows())
        RosterFile.objects.filter(pk=file.pk).update(ascii=file.ascii)
        yield file
    finally:
        if not queries.roster_files(study).filter(pk=file.pk).exists():
            file.delete_with_rows()


def require_settled(seen: RosterPreview, consent: files.Consent) -> None:
    files.require_settled(seen.answers.questions, consent, seen.problems)
    if not seen.entries and not seen.already_stored:
        erased = " but erased participants" if SET_ASIDE in seen.answers.set_aside else ""
        raise Refusal(f"The file lists no units{erased}.", "file")
    if seen.size_before + len(seen.entries) > MAX_PARTICIPANTS:
        raise Refusal(f"A roster can have at most {MAX_PARTICIPANTS:,} units.", "file")


def remove_roster(*, study: Study, user: User) -> None:
    with locked(study) as study:
        require_draft(study, "its roster can only be added to")
        for file in queries.roster_files(study):
            file.delete_with_rows()
        study.packed_arrays.all().delete()
        Erasures.objects.filter(study=study).update(units=[])
        record(study, user, "roster_removed")
