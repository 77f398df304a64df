"""What a worker does: the jobs that are owed, and a regular sweep."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from experiments_app.models import Batch, Heartbeat, Job, RosterFile, Upload, WaitingFile
from experiments_app.models.wiping import empty_log
from experiments_app.services.keeping import deletion
from experiments_app.services.planning import rehearsals
from experiments_app.services.running import deadlines, decisions, details, sheets
from experiments_app.services.team import notice_jobs

from . import jobs, outages

logger = logging.getLogger(__name__)

ABANDONED_AFTER = timedelta(days=1)
RUNNERS: dict[int, Callable[..., None]] = {
    Job.Kind.DECIDE: decisions.decide,
    Job.Kind.DETAIL: details.work_out,
    Job.Kind.NOTIFY: notice_jobs.send,
    Job.Kind.REHEARSE: rehearsals.run_chunk,
}


def run_owed_jobs() -> None:
    while job := jobs.claim():
        try:
            _run(job)
        except Exception:  # an outage, which may also have kept a failure from being stored
            jobs.excuse(job)
            raise


def _run(job: Job) -> None:
    if job.kind == Job.Kind.REHEARSE and jobs.claimable().exists():
        jobs.wake()  # each worker calls the next, until all that there are have a chunk
    try:
        with jobs.leased(job):
            RUNNERS[job.kind](job, **job.arguments)
    except Exception as error:
        if outages.behind(error):
            raise
        logger.exception("Job %s failed", job.pk)  # the same data would raise it again, so ask a person
        jobs.fail(job, f"{type(error).__name__}: {error}")


def sweep() -> None:
    """Shows that a worker is alive, keeps deadlines, makes up for lost messages and deletes what was abandoned."""
    steps = [_beat, deadlines.keep, _wake_if_owed, _delete_abandoned, _empty_log]
    with ExitStack() as stack:  # runs every step, whichever of them raise
        for step in reversed(steps):
            stack.callback(step)


def _beat() -> None:
    """In one statement: a worker that froze in a transaction on this row would hold up every other's sweep."""
    if not Heartbeat.objects.filter(pk=1).update(at=timezone.now()):
        Heartbeat.objects.get_or_create(pk=1, defaults={"at": timezone.now()})


def _wake_if_owed() -> None:
    if jobs.claimable().exists():
        jobs.wake()


def _delete_abandoned() -> None:
    long_ago = timezone.now() - ABANDONED_AFTER
    WaitingFile.objects.filter(created_at__lt=long_ago).delete()
    Upload.objects.filter(revision=None, created_at__lt=long_ago).delete()
    for file in RosterFile.objects.filter(published=False, created_at__lt=long_ago):
        file.delete_with_rows()
    for batch in Batch.objects.filter(status=Batch.Status.PENDING, issued_at__lt=long_ago):
        sheets.discard_if_pending(batch)
    deletion.sweep(abandoned_before=long_ago)


def _empty_log() -> None:
    transaction.on_commit(empty_log, robust=True)
