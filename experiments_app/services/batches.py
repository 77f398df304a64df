"""Launching a study and closing its batches."""

import secrets

from django.utils import timezone

from experiments_app import queries
from experiments_app.engine.report import empty_report
from experiments_app.engine.sheet import History
from experiments_app.models import Batch, Decision, Job, Study, User

from . import jobs, sheets
from .changes import WrongStatus, locked, record
from .drafts import write_protocol

# Small enough for R, Stata and a spreadsheet to hold exactly.
SEEDS = 2**31


def launch(*, study: Study, user: User) -> None:
    """Locks the design and issues batch 1. Launching again does nothing."""
    from experiments_app.engine import narrowing  # loads SciPy, which most commands do without

    if study.status != Study.Status.DRAFT:
        return
    design, digest = study.design, study.protocol.digest
    if design.seed is None:
        design = design.with_seed(secrets.randbelow(SEEDS))
    opening = narrowing.decide(design, History(batches=(), previous=None), 0)
    with sheets.staged(study, 1, narrowing.draw_sheet(design, opening)) as batch, locked(study) as study:
        if study.status != Study.Status.DRAFT:
            return
        if study.protocol.digest != digest:
            raise WrongStatus("The design was edited while it was being launched. Check it and launch again.")
        protocol = write_protocol(study, design, version=1)
        decision = Decision.objects.create(
            study=study, protocol=protocol, after=0, revision=0, state=opening.to_dict(), report=empty_report()
        )
        record(study, user, "launched", design=protocol.digest)
        sheets.publish(study, user, batch, decision)


def close_batch(*, study: Study, user: User, number: int) -> None:
    """Closes a batch with the results it has. Closing it again does nothing."""
    with locked(study) as study:
        batch = queries.batch(study, number)
        if batch.status == Batch.Status.OPEN:
            close(study, user, batch)


def close(study: Study, user: User | None, batch: Batch) -> None:
    """Closes the open batch of a locked study, and fixes which results its decision will see."""
    batch.status, batch.closed_at = Batch.Status.CLOSED, timezone.now()
    batch.save()
    study.status = Study.Status.ANALYSING
    record(study, user, "batch_closed", batch=batch.number, answered=batch.answered, size=batch.size)
    queue_decision(study)


def queue_decision(study: Study) -> None:
    jobs.queue(study, Job.Kind.DECIDE, after=study.current_batch, revision=study.revision)
