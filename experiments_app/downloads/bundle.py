"""A study's record: its replication bundle and its pre-registration."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from django.db.models import F
from django.http import FileResponse, Http404

from experiments_app.bundle.archive import write_bundle
from experiments_app.bundle.record import OBSERVATION, Documents, Entry, Record, SheetEntry, UploadEntry
from experiments_app.bundle.units import Units
from experiments_app.models import Batch, Event, Pilot, Study, Unit, bulk
from experiments_app.reads import histories, queries
from experiments_app.reads.erased import Erased

from .data import data_table
from .responses import file_name

ATTEMPTS = 3


class KeptChanging(Exception):
    """The study never stood still for as long as its bundle takes to write."""


def bundle_zip(study: Study) -> FileResponse:
    if study.status == Study.Status.DRAFT:
        raise Http404("A draft has no record yet. Launch it first.")
    for _ in range(ATTEMPTS):
        file = write_bundle(_record(study), data_table(study))
        now = Study.objects.get(pk=study.pk)
        if now.updated_at == study.updated_at:
            return FileResponse(file, as_attachment=True, filename=file_name(study, "bundle.zip"))
        file.close()
        study = now  # it changed meanwhile, so the files might not agree
    raise KeptChanging("The study kept changing while its bundle was being made. Try again when uploads have paused.")


def preregistration_text(study: Study) -> FileResponse:
    if not study.preregistration:
        raise Http404("The plan is frozen at launch, and this study is a draft.")
    file, name = io.BytesIO(study.preregistration.encode()), file_name(study, "preregistration.txt")
    return FileResponse(file, as_attachment=True, filename=name, content_type="text/plain; charset=utf-8")


def _record(study: Study) -> Record:
    batches = list(study.batches.exclude(status=Batch.Status.PENDING).order_by("first_serial"))
    decisions = list(study.decisions.order_by("pk").annotate(version=F("protocol__version")))
    uploads, pilot = list(queries.uploads(study).defer(None)), Pilot.objects.filter(study=study).first()
    planned = {decision.pk: place for place, decision in enumerate(decisions)}
    places = {str(batch.pk): str(place) for place, batch in enumerate(batches)}
    documents = Documents.model_validate(
        {
            "study": study,
            "protocols": list(queries.protocols(study)),
            "decisions": decisions,
            "sheets": [_fields(SheetEntry, each, decision=planned.get(each.planned_by_id or 0, 0)) for each in batches],
            "uploads": [
                _fields(UploadEntry, each, repeated={places[key]: cells for key, cells in each.repeated.items()})
                for each in uploads
            ],
            "events": list(study.events.exclude(kind__in=Event.TEAM_KINDS)),
            "erased": Erased(study).stored.units,
            "pilot": pilot and pilot.columns,
        }
    )
    revisions = {upload.pk: upload.revision or 0 for upload in uploads}
    return Record(
        documents,
        [histories.sheet(study, batch) for batch in batches],
        [_observations(batch, revisions) for batch in batches],
        Units.gather(study.design, _unit_columns(study)),
    )


def _unit_columns(study: Study) -> Iterator[list[Sequence[Any]]]:
    for file in queries.roster_files(study):
        units = Unit.objects.filter(pk__range=file.keys).order_by("pk")
        yield from bulk.chunks(units, "label", "stratum", "cluster", "wave", "covariates")


def _fields(entry: type[Entry], row: object, **given: object) -> dict[str, object]:
    return {name: getattr(row, name) for name in entry.model_fields if name not in given} | given


def _observations(batch: Batch, revisions: dict[int, int]) -> np.ndarray:
    stored = histories.stored_observations(batch)
    stored = stored[np.isin(stored["upload"], list(revisions))].astype(OBSERVATION)
    uploads, which = np.unique(stored["upload"], return_inverse=True)
    stored["upload"] = np.array([revisions[key] for key in uploads.tolist()], dtype=np.int64)[which]
    stored["row"] -= batch.first_key
    return stored[np.lexsort([stored["measure"], stored["row"], stored["upload"]])]
