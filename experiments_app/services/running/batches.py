"""Launching a study, and closing or voiding its batches."""

import secrets
from datetime import MAXYEAR, datetime

from django.utils import timezone

from experiments_app.engine.report import empty_report
from experiments_app.engine.sheet import Shortfall
from experiments_app.models import Batch, Decision, Job, Study, User
from experiments_app.prose.preregistration import preregistration
from experiments_app.reads import histories, queries
from experiments_app.services.changes import Refusal, WrongStatus, locked, record, require_reason
from experiments_app.services.planning.drafts import write_protocol
from experiments_app.services.work import jobs

from . import sheets

# Small enough for R, Stata and a spreadsheet to hold exactly.
SEEDS = 2**31


def launch(*, study: Study, user: User) -> None:
    """Locks the design and issues batch 1. Launching again does nothing. Raises Shortfall if it cannot be filled."""
    from experiments_app.engine import narrowing  # loads SciPy, which most commands do without

    if study.status != Study.Status.DRAFT:
        return
    design, last_change, history = study.design, study.updated_at, histories.history(study, 0, 0)
    if design.roster and history.roster is None:
        raise Shortfall("units", "The design draws on a roster. Upload it before you launch.", 0)
    if design.seed is None:
        design = design.with_seed(secrets.randbelow(SEEDS))
    opening = narrowing.decide(design, history, 0)
    with sheets.staged(study, 1, narrowing.draw_sheet(design, opening, history)) as batch, locked(study) as study:
        if study.status != Study.Status.DRAFT:
            return
        if study.updated_at != last_change:
            raise WrongStatus("The study was edited while it was being launched. Check it and launch again.")
        protocol = write_protocol(study, design, version=1)
        decision = Decision.objects.create(
            study=study,
            protocol=protocol,
            after=0,
            revision=0,
            units=queries.roster_size(study),
            state=opening.to_dict(),
            report=empty_report(),
        )
        study.preregistration = preregistration(design, opening.versions, timezone.now(), history)
        record(study, user, "launched", design=protocol.digest)
        sheets.publish(study, user, batch, decision)


def close_batch(*, study: Study, user: User, number: int, recheck: bool = False) -> None:
    """Closes a batch with the results it has. A held batch is not checked again unless that is asked for."""
    with locked(study) as study:
        batch = queries.batch(study, number)
        if batch.status != Batch.Status.CLOSED:
            close(study, user, batch, check=recheck or batch.status == Batch.Status.OPEN)


def set_deadline(
    *, study: Study, user: User, number: int, at: datetime | None, share: float, zone: str | None = None
) -> None:
    """From then on, the batch closes as soon as this share of its rows has a result. None removes the deadline."""
    if not 0 <= share <= 1:
        raise Refusal("Give the share of results that must be in, from 0 to 1.", "share")
    if at and at <= timezone.now():
        raise Refusal("That time has passed. To close the batch now, close it yourself.", "at")
    if at and at.year == MAXYEAR:  # in another time zone it could fall off the calendar
        raise Refusal("That time is too far off. A batch needs no deadline to stay open.", "at")
    with locked(study) as study:
        batch = _open_batch(study, number)
        batch.deadline, batch.deadline_share = at, share if at else None
        batch.save()
        study.zone = zone or study.zone
        record(study, user, "deadline_set", batch=number, at=at and at.isoformat(), share=batch.deadline_share)


def void_sheet(*, study: Study, user: User, number: int, reason: str, not_fielded: bool) -> None:
    """Withdraws a sheet that nobody has used. The decision before it is made again, on the same random stream."""
    reason = require_reason(reason)
    if not not_fielded:
        raise Refusal("Confirm that no row of this sheet was used in the field.", "not_fielded")
    with locked(study) as study:
        batch = _open_batch(study, number)
        if histories.counted_uploads(batch, study.revision).exists():
            raise WrongStatus("This sheet has results. If they were uploaded by mistake, retract them first.")
        batch.status, batch.void_reason = Batch.Status.VOID, reason
        batch.save()
        study.revision += 1
        queue_decision(study)
        record(study, user, "sheet_voided", batch=number, reason=reason)


def close(study: Study, user: User | None, batch: Batch, *, check: bool = True) -> None:
    """Closes the current batch of a locked study, and fixes which results its decision will see."""
    batch.status, batch.closed_at, batch.closed_revision = Batch.Status.CLOSED, timezone.now(), study.revision
    batch.save()
    queue_decision(study, check=check)
    record(study, user, "batch_closed", batch=batch.number, answered=batch.answered, size=batch.size, checked=check)


def reconsider(study: Study) -> None:
    """Call it before recording a change to a locked study. With no sheet out, no later decision would take it up."""
    if study.status in (Study.Status.FINISHED, Study.Status.WAITING):
        queue_decision(study)
    elif study.status == Study.Status.FAILED and (job := queries.failed_job(study)):
        job.arguments["revision"] = study.revision  # the change may be what puts the failure right
        job.save(update_fields=["arguments"])


def queue_decision(study: Study, *, check: bool = False) -> None:
    study.status, study.shortfall = Study.Status.ANALYSING, None
    jobs.queue(study, Job.Kind.DECIDE, after=queries.batches(study).count(), revision=study.revision, check=check)


def _open_batch(study: Study, number: int) -> Batch:
    batch = queries.batch(study, number)
    if batch.status == Batch.Status.CLOSED:
        raise WrongStatus(f"Batch {number} is closed.")
    return batch
