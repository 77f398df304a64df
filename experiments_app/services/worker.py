"""What a worker does: the jobs that are owed, and a regular sweep."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from experiments_app.models import Batch, Heartbeat, Job, RosterFile, Study, Upload, WaitingFile
from experiments_app.models.wiping import empty_log

from . import batches, decisions, details, jobs, rehearsals, sheets

logger = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(days=1)
RUNNERS: dict[int, Callable[..., None]] = {
    Job.Kind.DECIDE: decisions.decide,
    Job.Kind.DETAIL: details.work_out,
    Job.Kind.REHEARSE: rehearsals.run_chunk,
}


def run_owed_jobs() -> None:
    while job := jobs.claim():
        if job.kind == Job.Kind.REHEARSE and jobs.claimable().exists():
            jobs.wake()  # each worker calls the next, until all that there are have a chunk
        try:
            with jobs.leased(job):
                RUNNERS[job.kind](job, **job.arguments)
        except (OperationalError, InterfaceError):
            raise  # the database may recover: the lease lapses and the job is tried again
        except Exception as error:  # the same data would raise it again, so ask a person
            logger.exception("Job %s failed", job.pk)
            jobs.fail(job, f"{type(error).__name__}: {error}")


def sweep() -> None:
    """Shows that a worker is alive, keeps deadlines, makes up for lost messages and deletes what was abandoned."""
    now = timezone.now()
    Heartbeat.objects.update_or_create(pk=1, defaults={"at": now})
    batches.close_due()
    if jobs.claimable().exists():
        jobs.wake()
    WaitingFile.objects.filter(created_at__lt=now - ABANDONED_AFTER).delete()
    Upload.objects.filter(revision=None, created_at__lt=now - ABANDONED_AFTER).delete()
    for study in Study.objects.filter(imported=True, memberships=None, updated_at__lt=now - ABANDONED_AFTER):
        study.delete_with_rows()
    for file in RosterFile.objects.filter(published=False, created_at__lt=now - ABANDONED_AFTER):
        file.delete_with_rows()
    for batch in Batch.objects.filter(status=Batch.Status.PENDING, issued_at__lt=now - ABANDONED_AFTER):
        sheets.discard_if_pending(batch)
    transaction.on_commit(empty_log, robust=True)
