"""The job that follows a closed batch: check its results, narrow, report and issue the next sheet."""

from contextlib import ExitStack
from typing import Any

from experiments_app.engine.sheet import Shortfall
from experiments_app.models import Batch, Decision, Job, Study
from experiments_app.reads import histories, queries
from experiments_app.services.changes import locked, record
from experiments_app.services.work import jobs

from . import details, sheets
from .batches import queue_decision


def decide(job: Job, *, after: int, revision: int, check: bool) -> None:
    """Computes outside any transaction, and commits only if this attempt is still the job's latest."""
    from experiments_app.engine import narrowing, review  # loads SciPy, which most commands do without

    study, design = job.study, job.study.design
    history = histories.history(study, after, revision)
    if check and (concerns := review.concerns(design, history)):
        _hold(job, after, concerns)
        return
    decided = narrowing.decide(design, history, after)
    appraisal = narrowing.appraise(design, history, decided)
    decision = Decision(
        study=study,
        protocol=study.protocol,
        after=after,
        revision=revision,
        units=len(history.roster or ()),
        final=decided.finished,
        state=decided.to_dict(),
        report=appraisal.report,
        picture=appraisal.picture,
    )
    with ExitStack() as stack:
        batch = shortfall = None
        if not decided.finished:
            try:
                sheet = narrowing.draw_sheet(design, decided, history)
            except Shortfall as short:
                shortfall = {"kind": short.kind, "message": str(short), "largest": short.largest}
            else:
                batch = stack.enter_context(sheets.staged(study, after + 1, sheet))
        study = stack.enter_context(locked(study))
        if jobs.complete(job):
            _publish(study, decision, batch, shortfall)


def _publish(study: Study, decision: Decision, batch: Batch | None, shortfall: dict[str, Any] | None) -> None:
    study.decisions.filter(after=decision.after).update(live=False)
    decision.save()
    study.current_batch = decision.after or None
    if not batch and _changed_since(study, decision.revision):
        queue_decision(study)  # results came in meanwhile, and no later batch will take them up
    elif not batch:
        study.status, study.shortfall = Study.Status.WAITING if shortfall else Study.Status.FINISHED, shortfall
    record(study, None, "decided", batch=decision.after, revision=decision.revision, final=decision.final)
    if batch:
        sheets.publish(study, None, batch, decision)
    elif study.status == Study.Status.FINISHED:
        record(study, None, "finished", batch=decision.after)
        details.request(study=study, decision=decision)
    elif study.status == Study.Status.WAITING and shortfall:
        record(study, None, "waiting", batch=decision.after + 1, needs=shortfall["kind"])


def _changed_since(study: Study, revision: int) -> bool:
    """A file that is sent again, because its answer was lost, raises the revision and changes nothing."""
    repeats = queries.uploads(study).filter(revision__gt=revision, counts__saved=0)
    return study.revision - revision > repeats.count()


def _hold(job: Job, number: int, concerns: list[dict[str, Any]]) -> None:
    with locked(job.study) as study:
        if jobs.complete(job):
            queries.batches(study).filter(number=number).update(
                status=Batch.Status.HELD, closed_at=None, concerns=concerns
            )
            study.status = Study.Status.REVIEW
            record(study, None, "batch_held", batch=number, concerns=[concern["kind"] for concern in concerns])
