"""Restoring a study from its replication bundle."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import repeat
from typing import IO, Any, TypeVar

import numpy as np
from django.db import models, transaction

from experiments_app.bundle.record import BadBundle, Documents, Entry, Record
from experiments_app.bundle.units import Units, stretches
from experiments_app.models import (
    Batch,
    Decision,
    Erasures,
    Event,
    Membership,
    Observation,
    Pilot,
    Protocol,
    Study,
    Upload,
    User,
    bulk,
)
from experiments_app.reads import queries
from experiments_app.services.changes import Refusal, locked, record
from experiments_app.services.intake import rosters, units
from experiments_app.services.running import batches, details, sheets

from . import deletion

Row = TypeVar("Row", bound=models.Model)


def import_bundle(*, user: User, file: IO[bytes]) -> Study:
    """The study keeps its assignment ids and can carry on. Nobody is a member until all of it is there."""
    from experiments_app.bundle.verification import verify  # loads SciPy, which most commands do without

    try:
        verdict = verify(file)
    except BadBundle as error:
        raise Refusal(str(error), "file") from error
    if verdict.difference and not verdict.other_versions:
        raise Refusal(f"The bundle does not verify. {verdict.difference}", "file")
    found = verdict.record.documents.study
    study = Study.objects.create(**found.model_dump(exclude={"status"}), imported=True)
    try:
        _restore(study, user, verdict.record)
        with locked(study) as study:
            Membership.objects.create(study=study, user=user, role=Membership.Role.OWNER)
            study.status, study.created_at = found.status, found.created_at
            if found.status in (Study.Status.ANALYSING, Study.Status.FAILED):
                undecided = not study.decisions.filter(after=queries.batches(study).count()).exists()
                batches.queue_decision(study, check=undecided)
            record(study, user, "imported", verified=not verdict.difference)
            if study.status == Study.Status.FINISHED:
                details.request(study=study, decision=queries.decisions(study).latest("after"))
    finally:
        if not study.memberships.exists():
            deletion.hide(study)
    return study


def _restore(study: Study, user: User, source: Record) -> None:
    decisions = _restore_documents(study, source.documents)
    if layout := source.design.roster:
        with rosters.staged(study, "units.csv", _Entries(source.units, len(layout.carry))) as file:
            study.roster_files.filter(pk=file.pk).update(published=True)
    issued = []
    for entry, sheet in zip(source.documents.sheets, source.sheets, strict=True):
        issued.append(_create(Batch, entry, {"decision"}, study=study, planned_by=decisions[entry.decision]))
        sheets.write_rows(issued[-1], sheet)
    _restore_results(study, user, source, issued)


@transaction.atomic
def _restore_documents(study: Study, documents: Documents) -> list[Decision]:
    protocols = {entry.version: _create(Protocol, entry, study=study) for entry in documents.protocols}
    if erased := documents.erased:
        Erasures.objects.create(study=study, units=erased, unrecognisable=[place for place, _ in erased])
    for event in documents.events:
        _create(Event, event, study=study)
    if columns := documents.pilot:
        Pilot.objects.create(study=study, name="pilot", size=len(next(iter(columns.values()))), columns=columns)
    return [
        _create(Decision, entry, {"version"}, study=study, protocol=protocols[entry.version])
        for entry in documents.decisions
    ]


@dataclass(frozen=True)
class _Entries:
    """A bundle's units as a roster stores them, made as they are asked for."""

    source: Units
    carried: int  # columns, which a bundle leaves out

    def __len__(self) -> int:
        return len(self.source)

    def __iter__(self) -> Iterator[units.Entry]:
        for part in stretches(len(self)):
            some = self.source[part]
            waves = [wave or None for wave in some.wave.tolist()]
            covariates = np.where(np.isnan(some.covariates), np.array(None), some.covariates).tolist()
            yield from map(units.Entry, *some.names.tolist(), waves, covariates, repeat([""] * self.carried))


def _restore_results(study: Study, user: User, source: Record, issued: list[Batch]) -> None:
    uploads: dict[int, Upload] = {}
    for number, entry in enumerate(source.documents.uploads, 1):
        repeated = {str(issued[int(place)].pk): cells for place, cells in entry.repeated.items()}
        own = {"study": study, "user": user, "name": f"Upload {number}", "repeated": repeated}
        uploads[entry.revision] = _create(Upload, entry, {"repeated"}, **own)
    for batch, stored in zip(issued, source.observations, strict=True):
        for revision in np.unique(stored["upload"]).tolist():
            given, upload = stored[stored["upload"] == revision], uploads[revision]
            upload.given[str(batch.pk)] = len(given)
            for part in stretches(len(given)):
                columns = given["row"][part] + batch.first_key, given["measure"][part], given["value"][part]
                rows = zip(repeat(upload.pk), *(column.tolist() for column in columns))
                bulk.insert(Observation, ["upload_id", "assignment_id", "outcome", "value"], rows)
    Upload.objects.bulk_update(uploads.values(), ["given"])


def _create(model: type[Row], entry: Entry, without: set[str] | None = None, **more: Any) -> Row:
    """Keeps the entry's own dates, which saving would set to now."""
    fields = entry.model_dump(exclude=without)
    row = model._default_manager.create(**fields, **more)
    dates = {key: at for key, at in fields.items() if isinstance(at, datetime)}
    model._default_manager.filter(pk=row.pk).update(**dates)
    return row
