"""Storing a sheet: its rows are written unseen, then published at once."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import numpy as np
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Max

from experiments_app.assignment_ids import CAPACITY
from experiments_app.engine.sheet import Sheet
from experiments_app.models import Assignment, Batch, Decision, Study, Treatment, User, bulk
from experiments_app.reads import histories
from experiments_app.services.changes import Refusal, record


@contextmanager
def staged(study: Study, number: int, sheet: Sheet) -> Iterator[Batch]:
    """Writes a sheet under a pending batch, which is deleted again unless the block publishes it."""
    issued = study.batches.exclude(status=Batch.Status.PENDING)
    first_serial = issued.aggregate(next=Max(F("first_serial") + F("size"), default=0))["next"]
    if first_serial + len(sheet) > CAPACITY:
        raise Refusal(f"A study can issue at most {CAPACITY:,} rows in all.", "batches")
    batch = Batch.objects.create(
        study=study, number=number, size=len(sheet), first_serial=first_serial, cost=sheet.cost
    )
    try:
        write_rows(batch, sheet)
        yield batch
    finally:
        with suppress(OperationalError, InterfaceError):  # what an outage leaves, the sweep deletes
            discard_if_pending(batch)


def publish(study: Study, user: User | None, batch: Batch, decision: Decision) -> None:
    """Makes a staged batch the current one of a locked study."""
    batch.status, batch.planned_by = Batch.Status.OPEN, decision
    batch.save(force_update=True)
    study.status, study.current_batch = Study.Status.COLLECTING, batch.number
    record(study, user, "sheet_issued", batch=batch.number, size=batch.size)


def discard_if_pending(batch: Batch) -> None:
    with transaction.atomic():
        for pending in Batch.objects.select_for_update().filter(pk=batch.pk, status=Batch.Status.PENDING):
            pending.delete_with_rows()


def write_rows(batch: Batch, sheet: Sheet) -> None:
    menu = sheet.menu
    bulk.insert(
        Treatment,
        ["id", "arm", "levels", "cube", "probability", "rows"],
        zip(
            count(batch.first_key),
            menu.arm.tolist(),
            map(json.dumps, menu.treatments.tolist()),
            menu.cube.tolist(),
            menu.probability.tolist(),
            np.bincount(sheet.choice, minlength=len(menu)).tolist(),
        ),
    )
    ids = batch.study.id_scheme.ids(batch.first_serial + np.arange(batch.size))
    treatments = (batch.first_key + sheet.choice.astype(np.int64)).tolist()
    columns = {"id": count(batch.first_key), "code": ids, "treatment_id": treatments}
    if sheet.unit is not None:
        columns["unit_id"] = histories.unit_keys(batch.study)[sheet.unit].tolist()
    bulk.insert(Assignment, list(columns), zip(*columns.values(), strict=False))
