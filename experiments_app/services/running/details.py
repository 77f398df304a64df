"""The full report's curves and tables. A job of their own works them out, so that no sheet waits for them."""

from typing import Literal

from django.db import transaction
from django.db.models import QuerySet

from experiments_app.engine import decision as engine
from experiments_app.models import Decision, Job, Study
from experiments_app.reads import histories
from experiments_app.services.changes import locked
from experiments_app.services.work import jobs

State = Literal["ready", "working", "failed", "absent", "empty"]


def state(decision: Decision) -> State:
    if decision.report["best"] is None:
        return "empty"
    if decision.details is not None:
        return "ready"
    job = _jobs(decision).last()
    if job is None:
        return "absent"
    return "failed" if job.status == Job.Status.FAILED else "working"


def request(*, study: Study, decision: Decision) -> None:
    with locked(study, archived_too=True) as study:
        if state(study.decisions.get(pk=decision.pk)) in ("absent", "failed"):
            jobs.queue(study, Job.Kind.DETAIL, decision=decision.pk)


def work_out(job: Job, *, decision: int) -> None:
    """From the design and the results as that decision saw them."""
    from experiments_app.engine import narrowing  # loads SciPy, which most commands do without

    study = job.study
    stored = study.decisions.get(pk=decision)
    history = histories.history(study, stored.after, stored.revision)
    design = stored.protocol.design
    found = narrowing.detail(design, history.measured_as_in(design), engine.Decision.from_dict(stored.state))
    with transaction.atomic():
        if jobs.complete(job):
            study.decisions.filter(pk=decision).update(details=found or {})


def _jobs(decision: Decision) -> QuerySet[Job]:
    details = Job.objects.filter(study=decision.study_id, kind=Job.Kind.DETAIL)
    return details.filter(arguments__decision=decision.pk).order_by("pk")
