"""The queue of work. The database is the record, and a Celery message only wakes the worker."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from blin_site.celery import app
from experiments_app.models import Job, Study, User
from experiments_app.models.work import ATTEMPTS

from .changes import locked, record

logger = logging.getLogger(__name__)

# How long a killed worker's job waits before it is taken up again.
LEASE = timedelta(seconds=10)
WAKE_TASK = "blin.work"
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)  # earlier than any lease


def queue(study: Study, kind: Job.Kind, **arguments: Any) -> None:
    """Call it inside the transaction that makes the work necessary."""
    queue_many(study, kind, [arguments])


def queue_many(study: Study, kind: Job.Kind, work: Iterable[dict[str, Any]]) -> None:
    """A job for each set of arguments. One worker is woken, and each that finds more than it can do wakes another."""
    Job.objects.bulk_create(Job(study=study, kind=kind, arguments=arguments) for arguments in work)
    transaction.on_commit(wake)


def wake() -> None:
    try:
        app.send_task(WAKE_TASK)
    except Exception as error:  # whatever the broker's trouble, the job is stored and the sweep will find it
        logger.warning("Could not wake the worker: %s", error)


def claimable() -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.OWED, free_at__lte=timezone.now()).order_by("kind", "pk")


def claim() -> Job | None:
    """Starts a new attempt at the most urgent job."""
    while job := _most_urgent():
        if job.attempt >= job.attempt_limit:
            fail(job, "The worker stopped every time it tried.")
        elif _attempt(job).update(attempt=F("attempt") + 1, free_at=timezone.now() + LEASE):
            job.attempt += 1
            return job
    return None


@contextmanager
def leased(job: Job) -> Iterator[None]:
    """Keeps renewing the job's lease, for as long as the block runs and the process lives."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 4):
            with suppress(Error):  # a lapsed lease costs a second attempt, and only one attempt can commit
                _attempt(job).update(free_at=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def complete(job: Job) -> bool:
    """Call it in the transaction that stores the job's result. False means that a later attempt has taken over."""
    return bool(_attempt(job).update(status=Job.Status.DONE))


def fail(job: Job, error: str) -> None:
    """Only a failed decision holds up its study. Other work shows its failure where its result would be."""
    if job.kind != Job.Kind.DECIDE:
        _attempt(job).update(status=Job.Status.FAILED, error=error)
        return
    with locked(job.study) as study:
        if _attempt(job).update(status=Job.Status.FAILED, error=error):
            study.status = Study.Status.FAILED
            record(study, None, "analysis_failed", error=error)


def retry(*, study: Study, user: User) -> None:
    """Gives the study's failed job a fresh set of attempts."""
    with locked(study) as study:
        failed = study.jobs.filter(kind=Job.Kind.DECIDE, status=Job.Status.FAILED)
        if failed.update(status=Job.Status.OWED, attempt_limit=F("attempt") + ATTEMPTS, free_at=timezone.now()):
            study.status = Study.Status.ANALYSING
            record(study, user, "analysis_retried")
            transaction.on_commit(wake)


def _most_urgent() -> Job | None:
    """Rehearsals take turns, a chunk each: first among their owners, then among each owner's studies."""
    first = claimable().first()
    if first is None or first.kind != Job.Kind.REHEARSE:
        return first
    last_turns = list(
        Job.objects.filter(kind=Job.Kind.REHEARSE, study__in=claimable().values("study"))
        .values_list("study__memberships__user", "study")
        .annotate(at=Max("free_at", filter=Q(attempt__gt=0), default=_NEVER))
        .order_by("at")
    )
    of_owner = {owner: at for owner, _, at in last_turns}
    for _, study, _ in sorted(last_turns, key=lambda turn: of_owner[turn[0]]):
        if job := claimable().filter(study=study).first():
            return job
    return claimable().first()


def _attempt(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, status=Job.Status.OWED)
