"""The job that follows a closed batch: narrow, report and issue the next sheet."""

from contextlib import ExitStack

from experiments_app import queries
from experiments_app.engine import decision as engine
from experiments_app.engine.sheet import History, Played
from experiments_app.models import Decision, Job, Study

from . import jobs, sheets
from .batches import queue_decision
from .changes import locked, record


def decide(job: Job, *, after: int, revision: int) -> None:
    """Computes outside any transaction, and commits only if this attempt is still the job's latest."""
    from experiments_app.engine import narrowing  # loads SciPy, which most commands do without

    study, protocol, design = job.study, job.study.protocol, job.study.design
    history = _history(study, after, revision)
    decided = narrowing.decide(design, history, after)
    appraisal = narrowing.appraise(design, history, decided)
    state = decided.to_dict()
    with ExitStack() as stack:
        batch = None
        if not decided.finished:
            batch = stack.enter_context(sheets.staged(study, after + 1, narrowing.draw_sheet(design, decided)))
        study = stack.enter_context(locked(study))
        if not jobs.complete(job):
            return
        study.decisions.filter(after=after).update(live=False)
        decision = Decision.objects.create(
            study=study,
            protocol=protocol,
            after=after,
            revision=revision,
            state=state,
            report=appraisal.report,
            picture=appraisal.picture,
        )
        record(study, None, "decided", batch=after, revision=revision)
        if batch:
            sheets.publish(study, None, batch, decision)
        elif study.revision > revision:
            queue_decision(study)  # results came in meanwhile, and no later batch will take them up
        else:
            study.status = Study.Status.FINISHED
            record(study, None, "finished")


def _history(study: Study, after: int, revision: int) -> History:
    design = study.design
    played = tuple(
        Played(queries.sheet(design, batch), queries.outcomes(design, batch, revision))
        for batch in queries.batches(study).filter(number__lte=after)
    )
    return History(batches=played, previous=engine.Decision.from_dict(queries.decision(study, after - 1).state))
