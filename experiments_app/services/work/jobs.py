"""The queue of work. The database is the record, and a Celery message only wakes the worker."""

import logging
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import Error, connection, transaction
from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery
from django.http import Http404
from django.utils import timezone

from blin_site.celery import send
from experiments_app.models import Job, Membership, Study, User
from experiments_app.models.work import ATTEMPTS
from experiments_app.services.changes import locked, record

logger = logging.getLogger(__name__)

# How long a killed worker's job waits before it is taken up again.
LEASE = timedelta(seconds=10)
# A job that takes its worker down looks just like one that was unlucky. So past its limit it gets this many more
# attempts, each with twice the lease of the last: it fails only if it has stopped its worker for an hour and a half.
SLOW_ATTEMPTS = 8
WAKE_TASK = "blin.work"
_NEVER = datetime(2000, 1, 1, tzinfo=UTC)  # earlier than any lease
_excused: deque[int] = deque()  # jobs that are owed an attempt, once the database can be told


def queue(study: Study, kind: Job.Kind, **arguments: Any) -> None:
    """Call it inside the transaction that makes the work necessary."""
    queue_many(study, kind, [arguments])


def queue_many(study: Study, kind: Job.Kind, work: Iterable[dict[str, Any]]) -> None:
    """A job for each set of arguments. One worker is woken, and each that finds more than it can do wakes another."""
    Job.objects.bulk_create(Job(study=study, kind=kind, arguments=arguments) for arguments in work)
    transaction.on_commit(wake)


def wake() -> None:
    """From a thread of its own, so that no request waits for a broker that hangs."""

    def try_to_send() -> None:
        try:
            send(WAKE_TASK)
        except Exception as error:  # whatever the broker's trouble, the job is stored and the sweep will find it
            logger.warning("Could not wake the worker: %s", error)

    threading.Thread(target=try_to_send, name="wake", daemon=True).start()


def claimable() -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.OWED, free_at__lte=timezone.now()).order_by("kind", "pk")


def claim() -> Job | None:
    """Starts a new attempt at the most urgent job."""
    while _excused:
        Job.objects.filter(pk=_excused[0]).update(attempt_limit=F("attempt_limit") + 1)
        _excused.popleft()
    while job := _most_urgent():
        if job.attempt >= job.attempt_limit + SLOW_ATTEMPTS:
            fail(job, "The worker stopped every time it tried. The server may be short of memory.")
            continue
        unclaimed = _attempt(job)
        job.attempt += 1
        if unclaimed.update(attempt=job.attempt, free_at=_lease_end(job)):
            return job
    return None


def excuse(job: Job) -> None:
    """An attempt that an outage cut short does not count. The job is taken up again when its lease lapses."""
    _excused.append(job.pk)


@contextmanager
def leased(job: Job) -> Iterator[None]:
    """Keeps renewing the job's lease, for as long as the block runs and the process lives."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 4):
            with suppress(Error):  # a lapsed lease costs a second attempt, and only one attempt can commit
                _attempt(job).update(free_at=_lease_end(job))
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
    with suppress(Study.DoesNotExist, Http404), locked(job.study, archived_too=True) as study:  # it may be deleted
        if not _attempt(job).update(status=Job.Status.FAILED, error=error):
            return
        if job.kind == Job.Kind.DECIDE:
            study.status = Study.Status.FAILED
            record(study, None, "analysis_failed", error=error)
        elif job.kind == Job.Kind.DETAIL:
            record(study, None, "details_failed", error=error)
        elif job.kind == Job.Kind.REHEARSE:
            same = study.jobs.filter(status=Job.Status.FAILED, arguments__rehearsal=job.arguments["rehearsal"])
            if same.count() == 1:  # its other chunks are likely to fail alike
                record(study, None, "rehearsal_failed", error=error)


def retry(*, study: Study, user: User) -> None:
    """Gives the study's failed job a fresh set of attempts."""
    with locked(study) as study:
        failed = study.jobs.filter(kind=Job.Kind.DECIDE, status=Job.Status.FAILED)
        if failed.update(status=Job.Status.OWED, attempt_limit=F("attempt") + ATTEMPTS, free_at=timezone.now()):
            study.status = Study.Status.ANALYSING
            record(study, user, "analysis_retried")
            transaction.on_commit(wake)


def _most_urgent() -> Job | None:
    """Rehearsals take turns, a chunk each: first among the studies' first owners, then among each one's studies."""
    first = claimable().first()
    if first is None or first.kind != Job.Kind.REHEARSE:
        return first
    owners = Membership.objects.filter(study=OuterRef("study"), role=Membership.Role.OWNER).order_by("pk")
    last_turns = list(
        Job.objects.filter(kind=Job.Kind.REHEARSE, study__in=claimable().values("study"))
        .annotate(owner=Subquery(owners.values("user")[:1]))
        .values_list("owner", "study")
        .annotate(at=Max("free_at", filter=Q(attempt__gt=0), default=_NEVER))
        .order_by("at")
    )
    of_owner = {owner: at for owner, _, at in last_turns}
    for _, study, _ in sorted(last_turns, key=lambda turn: of_owner[turn[0]]):
        if job := claimable().filter(study=study).first():
            return job
    return claimable().first()


def _lease_end(job: Job) -> datetime:
    return timezone.now() + LEASE * (1 << max(0, job.attempt - job.attempt_limit))


def _attempt(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, status=Job.Status.OWED)
