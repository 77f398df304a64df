"""Erasing one participant's identifiers. Their treatments, results and covariates stay."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from experiments_app.models import Pilot, Study, Unit, User, bulk
from experiments_app.models.wiping import rebuild
from experiments_app.reads import histories, queries
from experiments_app.reads.erased import (
    GROUPS,
    Erased,
    id_columns,
    is_placeholder,
    is_telling,
    may_be_amount,
    placeholder,
)
from experiments_app.services.changes import Refusal, WrongStatus, locked, record, require_idle
from experiments_app.services.running import batches
from experiments_app.tabular import id_key
from experiments_app.tabular.findings import quoted


class Row(NamedTuple):
    pk: int
    label: str
    stratum: str
    cluster: str
    carried: list[str]


@dataclass(frozen=True)
class Participant:
    place: int  # on the roster, from 0
    unit: Row


def find(study: Study, text: str) -> Participant:
    """By an id on the roster, or on any sheet that the study has issued."""
    if study.design.roster is None:
        raise Refusal("This study has no roster, so it holds nobody's identifiers.", "participant")
    key = _assigned(study, text)
    if key is None:
        wanted = id_key(text)
        key = next((pk for pk, label in queries.units(study, "pk", "label") if id_key(label) == wanted), None)
    erased = Erased(study)
    if key is None and not erased.has(text):
        raise Refusal(f"{quoted(text)} is neither on the roster nor on a sheet of this study.", "participant")
    if key is None or (place := int(histories.unit_places(study, np.array([key]))[0])) in erased.places:
        raise Refusal("This participant's identifiers have been erased already.", "participant")
    return Participant(place, Row(*Unit.objects.values_list(*Row._fields).get(pk=key)))


def erase(*, study: Study, user: User, participant: str) -> str:
    """Returns what now stands in for their id. The roster is searched before the lock is taken."""
    found, seen_at = find(study, participant), study.updated_at
    copies = _Copies(study, found.unit)
    with locked(study, archived_too=True) as study:
        require_idle(study)  # the decision under way could draw them
        if study.updated_at != seen_at:
            raise WrongStatus("The study changed while the participant was being looked for. Try again.")
        erased = Erased(study)
        label = placeholder(len(erased.places) + 1)
        copies.overwrite(label)
        _redact_notes(study, copies, label)
        _redact_reading(study, _pattern(copies.telling))
        study.waiting_files.all().delete()
        prints = {erased.fingerprint(found.unit.label, role) for role in ("id", *copies.groups)}
        erased.stored.fingerprints = sorted({*erased.stored.fingerprints, *prints})
        erased.stored.units.append([found.place, study.decisions.count()])
        erased.stored.save()
        if study.status == Study.Status.WAITING and not study.archived:
            batches.reconsider(study)  # the smaller batch on offer may have counted on them
        record(study, user, "participant_erased")
        transaction.on_commit(rebuild, robust=True)
    return label


class _Copies:
    """Where the roster repeats one unit's identifiers."""

    def __init__(self, study: Study, unit: Row) -> None:
        self.study, self.unit, self.key = study, unit, id_key(unit.label)
        self.groups = [role for role in GROUPS if self._named_after_unit(role)]
        self.mentions: dict[int, list[str | None]] = {}  # other units' carried cells, with None for this one's id
        searched = self._searched()
        own = {id_key(text): text for text in (*unit.carried, unit.label) if is_telling(text)}
        pattern, others = _pattern(own.values()), set[str]()
        for pk, label, cells in queries.units(study, "pk", "label", "carried"):
            if pk != unit.pk:
                others.update(filter(pattern.search, [label, *cells]))
                kept = [None if on and id_key(c) == self.key else c for on, c in zip(searched, cells, strict=True)]
                if None in kept:
                    self.mentions[pk] = kept
        shared = set(map(id_key, others)) - {self.key}  # a district, or a neighbour's id, does not name them
        self.telling = [text for key, text in own.items() if key not in shared and not is_placeholder(text)]
        self.namesakes = {text for text in others if id_key(text) != self.key}

    def redacted(self, text: str, label: str) -> str:
        """Erasing HH-7 leaves HH-7-2 as it is, if that is somebody else."""
        plain = _plain(text)
        spared = {_plain(other): other for other in self.namesakes if _plain(other) in plain}
        pattern = _pattern([*self.telling, *spared.values()])
        return pattern.sub(lambda found: found[0] if _plain(found[0]) in spared else label, text)

    def _searched(self) -> list[bool]:
        """For each carried column. Another unit's 17 may be an age, unless the column is known to hold such ids."""
        layout, label = self.study.design.roster, self.unit.label
        assert layout is not None
        if is_telling(label) and not may_be_amount(label):
            return [True] * len(layout.carry)
        renamed = {getattr(layout, role) for role in self.groups}
        of_ids = id_columns(queries.units(self.study, "label", "carried")) if is_telling(label) else ()
        return [name in renamed or at in of_ids for at, name in enumerate(layout.carry)]

    def overwrite(self, label: str) -> None:
        filled = {pk: [label if cell is None else cell for cell in cells] for pk, cells in self.mentions.items()}
        bulk.update(Unit, "carried", [(json.dumps(cells), pk) for pk, cells in filled.items()])
        Unit.objects.filter(pk=self.unit.pk).update(label=label, carried=[""] * len(self.unit.carried))
        for file in self.study.roster_files.all():
            units = Unit.objects.filter(pk__range=file.keys)
            if not file.published:  # read before this erasure, so it can never be published
                units.delete()
            for role in self.groups:
                units.filter(**{role: getattr(self.unit, role)}).update(**{role: label})

    def _named_after_unit(self, role: str) -> bool:
        """Unit 1 is in village 1 by chance, unless every other village also bears the id of one of its units."""
        if id_key(getattr(self.unit, role)) != self.key:
            return False
        if not self.key.isdecimal() or is_telling(self.key):
            return True
        named: dict[str, bool] = defaultdict(bool)
        for label, group in queries.units(self.study, "label", role):
            named[group] |= id_key(label) == id_key(group)
        return all(named.values())


def _assigned(study: Study, text: str) -> int | None:
    """The key of the unit that has this assignment id."""
    serial = int(study.id_scheme.serials([text.strip()])[0])
    for batch in [*queries.batches(study), *queries.voided_batches(study)]:
        if 0 <= (row := serial - batch.first_serial) < batch.size:
            return queries.assignments(batch).get(pk=batch.first_key + row).unit_id
    return None


def _notes(study: Study) -> Iterator[tuple[QuerySet[Any], str]]:
    """Each column that holds text which a member typed, a file's name or an error."""
    yield study.protocols.all(), "reason"
    yield study.batches.all(), "void_reason"
    yield study.uploads.all(), "retraction_reason"
    yield study.uploads.all(), "name"
    yield study.roster_files.all(), "name"
    yield Pilot.objects.filter(study=study), "name"
    yield study.jobs.exclude(error=""), "error"


def _plain(text: str) -> str:
    return " ".join(text.replace("_", " ").casefold().split())


def _pattern(identifiers: Iterable[str]) -> re.Pattern[str]:
    """Finds any of them as whole words, the longest first."""
    longest_first = sorted(identifiers, key=len, reverse=True)
    spellings = "|".join(r"[\s_]+".join(map(re.escape, text.split())) for text in longest_first) or "(?!)"
    return re.compile(rf"(?<![^\W_])(?:{spellings})(?![^\W_])", re.IGNORECASE)


def _redact_notes(study: Study, copies: _Copies, label: str) -> None:
    pattern = _pattern(copies.telling)
    for rows, column in _notes(study):
        for pk, text in list(rows.values_list("pk", column)):
            if pattern.search(text):
                rows.filter(pk=pk).update(**{column: copies.redacted(text, label)})
    for pk, details in list(study.events.values_list("pk", "details")):
        named = [key for key in ("reason", "error") if pattern.search(str(details.get(key, "")))]
        if typed := {key: copies.redacted(str(details[key]), label) for key in named}:
            study.events.filter(pk=pk).update(details=details | typed)


def _redact_reading(study: Study, pattern: re.Pattern[str]) -> None:
    """A cell that was not a number may have been remembered as a label, or as a code for no answer."""

    def stays(cell: str) -> bool:
        """If 99999 were forgotten as the code for no answer, the next file would give it as a result."""
        return may_be_amount(cell) or not pattern.search(cell)

    if "missing" in study.reading:
        study.reading["missing"] = [code for code in study.reading["missing"] if stays(str(code))]
    for name, meanings in study.reading.get("labels", {}).items():
        study.reading["labels"][name] = {text: to for text, to in meanings.items() if stays(text)}
    study.memberships.update(reading={})  # field members are asked again
