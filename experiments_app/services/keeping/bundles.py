"""Restoring a study from its replication bundle."""

from collections import Counter
from datetime import datetime
from typing import IO, Any, TypeVar

from django.db import models, transaction

from experiments_app import queries
from experiments_app.bundle.record import BadBundle, Entry, Record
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
from experiments_app.services.changes import Refusal, locked, record
from experiments_app.services.intake import register, rosters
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
    documents = source.documents
    with transaction.atomic():
        protocols = {entry.version: _create(Protocol, entry, study=study) for entry in documents.protocols}
        decisions = [
            _create(Decision, entry, {"version"}, study=study, protocol=protocols[entry.version])
            for entry in documents.decisions
        ]
        if erased := documents.erased:
            Erasures.objects.create(study=study, units=erased, unrecognisable=[place for place, _ in erased])
        for event in documents.events:
            _create(Event, event, study=study)
        if columns := documents.pilot:
            Pilot.objects.create(study=study, name="pilot", size=len(next(iter(columns.values()))), columns=columns)
    if layout := source.design.roster:
        entries = [register.Entry._make([*unit, [""] * len(layout.carry)]) for unit in source.units]
        with rosters.staged(study, "units.csv", entries) as file:
            study.roster_files.filter(pk=file.pk).update(published=True)
    issued = []
    for entry, sheet in zip(documents.sheets, source.sheets, strict=True):
        issued.append(_create(Batch, entry, {"decision"}, study=study, planned_by=decisions[entry.decision]))
        sheets.write_rows(issued[-1], sheet)
    uploads: dict[int, Upload] = {}
    for each in documents.uploads:
        repeated = {str(issued[int(place)].pk): cells for place, cells in each.repeated.items()}
        name = f"Upload {len(uploads) + 1}"
        uploads[each.revision] = _create(
            Upload, each, {"repeated"}, study=study, user=user, name=name, repeated=repeated
        )
    for batch, stored in zip(issued, source.observations, strict=True):
        rows = (
            (uploads[upload].pk, batch.first_key + row, measure, value) for upload, row, measure, value in stored.tolist()
        )
        bulk.insert(Observation, ["upload_id", "assignment_id", "outcome", "value"], rows)
        for revision, count in Counter(stored["upload"].tolist()).items():
            uploads[revision].given[str(batch.pk)] = count
    Upload.objects.bulk_update(uploads.values(), ["given"])


def _create(model: type[Row], entry: Entry, without: set[str] | None = None, **more: Any) -> Row:
    """Keeps the entry's own dates, which saving would set to now."""
    fields = entry.model_dump(exclude=without)
    row = model._default_manager.create(**fields, **more)
    model._default_manager.filter(pk=row.pk).update(
        **{key: at for key, at in fields.items() if isinstance(at, datetime)}
    )
    return row
