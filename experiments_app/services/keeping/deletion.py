"""Deleting a study: it is hidden at once, and the sweep removes its rows a few at a time."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from experiments_app.models import Assignment, Batch, Observation, Study, Treatment, Unit, bulk
from experiments_app.services.changes import Refusal, locked, require_draft

# Requests and jobs that were reading the study end within this time, at its lock and not on half of its rows.
GRACE = timedelta(minutes=5)
SECONDS_PER_SWEEP = 1.0  # so that the heartbeat and other studies' deadlines do not wait
PAUSE_SECONDS = 0.1  # SQLite's waiting writers look this often, and would otherwise never find the lock free


def delete_study(*, study: Study, name: str | None = None) -> None:
    """A launched study goes only if its name is given as well."""
    with locked(study, archived_too=True) as study:
        if name is None:
            require_draft(study, "deleting it needs its name as a confirmation")
        elif name.casefold().split() != study.name.casefold().split():
            raise Refusal("That is not the study's name. Nothing was deleted.", "name")
        hide(study)


def hide(study: Study) -> None:
    """Nobody can reach it from here on, and a job under way stores nothing."""
    with transaction.atomic():
        Study.objects.filter(pk=study.pk).update(deleted_at=timezone.now())
        for rows in (study.memberships, study.invitations, study.jobs, study.waiting_files):
            rows.all().delete()


def sweep(*, abandoned_before: datetime) -> None:
    """Carries on removing the studies that were deleted, or whose import never ended."""
    unclaimed = Study.objects.filter(imported=True, memberships=None, deleted_at=None)
    for study in unclaimed.filter(updated_at__lt=abandoned_before):
        hide(study)
    until = time.monotonic() + SECONDS_PER_SWEEP
    for study in Study.objects.filter(deleted_at__lte=timezone.now() - GRACE).order_by("deleted_at"):
        for rows in _bulk_rows(study):
            while _delete_some(rows):
                if time.monotonic() > until:
                    return
                time.sleep(PAUSE_SECONDS)
        with transaction.atomic():
            # Whoever is still writing rows under a parent removes them on finding the study gone, and needs it to.
            if Study.objects.select_for_update().filter(pk=study.pk).first() and not _being_written(study):
                study.delete()


def _bulk_rows(study: Study) -> Iterator[QuerySet[Any]]:
    for upload in study.uploads.filter(revision__isnull=False).only("pk", "study"):
        yield Observation.objects.filter(upload=upload)
    for batch in study.batches.exclude(status=Batch.Status.PENDING):
        yield Assignment.objects.filter(pk__range=batch.keys)
        yield Treatment.objects.filter(pk__range=batch.keys)
    for file in study.roster_files.filter(published=True):
        yield Unit.objects.filter(pk__range=file.keys)


def _delete_some(rows: QuerySet[Any]) -> bool:
    """True if there may be more."""
    some = rows.values("pk")[: bulk.ROWS_PER_TRANSACTION]
    return rows.exists() and rows.model.objects.filter(pk__in=some).delete()[0] == bulk.ROWS_PER_TRANSACTION


def _being_written(study: Study) -> bool:
    """What a crash left pending counts too, until the sweep deletes it as abandoned."""
    return (
        study.uploads.filter(revision=None).exists()
        or study.batches.filter(status=Batch.Status.PENDING).exists()
        or study.roster_files.filter(published=False).exists()
    )
