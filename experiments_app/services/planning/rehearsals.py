"""Rehearsing a draft: a job for each chunk of simulated studies, and what they add up to so far."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Any

from django.db.models import QuerySet
from django.http import Http404

from experiments_app.engine import Design, DesignError
from experiments_app.engine import rehearsal as engine
from experiments_app.engine.rehearsal.guess import PILOT
from experiments_app.engine.sheet import Pilot, Roster
from experiments_app.models import Job, Protocol, Rehearsal, RehearsalChunk, Study, User
from experiments_app.reads import histories
from experiments_app.services.changes import Refusal, WrongStatus, locked, require_draft
from experiments_app.services.work import jobs

from . import drafts

STATUSES = ("running", "done", "cancelled", "failed")
# Keys of a design that can change without changing what a rehearsal of it says.
INCIDENTAL = ("name", "seed")
INPUT_EVENTS = ("units_added", "roster_removed", "pilot_imported", "pilot_removed", "participant_erased")


@dataclass(frozen=True)
class Progress:
    """A rehearsal as it stands. Each part is read when it is first asked for."""

    study: Study
    number: int  # among the study's rehearsals, from 1
    rehearsal: Rehearsal

    @cached_property
    def design(self) -> Design:
        return Design.from_stored(self.rehearsal.document)

    @cached_property
    def guess(self) -> engine.Guess:
        return engine.Guess.from_dict(self.rehearsal.guess, self.design)

    @cached_property
    def done(self) -> int:
        return self.rehearsal.chunks.count()

    @cached_property
    def errors(self) -> list[str]:
        """One for each chunk that failed."""
        return list(_jobs(self.rehearsal).filter(status=Job.Status.FAILED).values_list("error", flat=True))

    @property
    def status(self) -> str:
        if self.rehearsal.cancelled:
            return "cancelled"
        if self.done + len(self.errors) < self.rehearsal.planned:
            return "running"
        return "failed" if self.errors else "done"

    @cached_property
    def summary(self) -> dict[str, Any] | None:
        """Read after the count, so that a rehearsal shown as done is never shown with a partial summary."""
        results = self.rehearsal.chunks.order_by("number").values_list("results", flat=True)
        return engine.summarise(self.design, self.guess, list(results)) if self.done else None

    @property
    def plans(self) -> list[dict[str, Any]]:
        return self.summary["plans"] if self.summary else []

    @cached_property
    def inputs_changed(self) -> bool:
        return _inputs_changed(self.rehearsal)

    @property
    def outdated(self) -> bool:
        return self.inputs_changed or _substance(self.study.design) != _substance(self.design)

    @cached_property
    def followed(self) -> int | None:
        """Which of its plans the draft now follows, if that is all that has changed."""
        now = _substance(self.study.design)
        for index, plan in enumerate([] if self.inputs_changed else self.plans):
            if _substance(self.design.changed(plan["changes"])) == now:
                return index
        return None

    @property
    def applicable(self) -> bool:
        """Whether its plans still describe the draft."""
        return not self.outdated or self.followed is not None


def listed(study: Study) -> list[Progress]:
    return [Progress(study, number, each) for number, each in enumerate(study.rehearsals.order_by("pk"), start=1)]


def latest(study: Study) -> Progress | None:
    last = study.rehearsals.order_by("pk").last()
    return Progress(study, study.rehearsals.filter(pk__lte=last.pk).count(), last) if last else None


def find(study: Study, number: int) -> Progress:
    if not 1 <= number <= study.rehearsals.count():
        raise Http404("This study has no such rehearsal.")
    return Progress(study, number, study.rehearsals.order_by("pk")[number - 1])


def start(*, study: Study, guess: Any) -> Progress:
    """Rehearses the draft as it now is, and cancels any rehearsal of it that is still running."""
    with locked(study) as study:
        require_draft(study, "it is too late to rehearse it")
        design = study.design
        guessed = engine.Guess.from_dict(guess, design)
        if guessed.shape == PILOT:
            if not (pilot := histories.pilot(study)):
                raise Refusal("This draft has no pilot. Import one, or choose a shape.", "shape")
            engine.checked_pilot(design, guessed, pilot)
        chunks = engine.plan_chunks(design, guessed)
        if earlier := latest(study):
            _stop(earlier.rehearsal)
        rehearsal = study.rehearsals.create(document=design.to_dict(), guess=guessed.to_dict(), planned=len(chunks))
        work = [{"rehearsal": rehearsal.pk, "number": number, "chunk": chunk} for number, chunk in enumerate(chunks)]
        jobs.queue_many(study, Job.Kind.REHEARSE, work)
        return Progress(study, study.rehearsals.count(), rehearsal)


def cancel(*, study: Study, number: int) -> None:
    """Keeps the results so far. Cancelling one that has ended changes nothing."""
    with locked(study) as study:
        _stop(find(study, number).rehearsal)


def apply_plan(*, study: Study, user: User, number: int, plan: int) -> str:
    """Gives the draft one of the rehearsed plans, and returns its label."""
    with locked(study) as study:
        require_draft(study, "its design changes only by an amendment")
        progress = find(study, number)
        if progress.status == "running":
            raise WrongStatus("The rehearsal is still running. Let it finish, or cancel it.")
        if not 0 <= plan < len(progress.plans):
            raise Refusal("The rehearsal has no such plan.", "plan")
        if progress.plans[plan]["changes"] and not progress.plans[plan]["studies"]:
            raise Refusal("The rehearsal ended before it simulated that plan. Rehearse again.", "plan")
        if not progress.applicable:
            raise WrongStatus("The draft has changed since this rehearsal. Rehearse it again.")
        kept = {key: study.design.to_dict().get(key) for key in INCIDENTAL}
        chosen = progress.plans[plan]
        drafts.edit_draft(study=study, user=user, design=progress.design.changed(chosen["changes"] | kept))
        return str(chosen["label"])


def fix_warning(*, study: Study, user: User, fix: str) -> None:
    """Takes up the launch warning's fix that has this label."""
    with locked(study) as study:
        require_draft(study, "its design changes only by an amendment")
        offered = {warning["fix"]: warning["changes"] for warning in engine.launch_warnings(study.design)}
        if fix not in offered:
            raise Refusal("The design has changed, and that fix no longer applies.", "fix")
        drafts.change_draft(study=study, user=user, changes=offered[fix])


def run_chunk(job: Job, *, rehearsal: int, number: int, chunk: dict[str, Any]) -> None:
    """Computes outside any transaction, and commits only if this attempt is still the job's latest."""
    with suppress(Rehearsal.DoesNotExist, Study.DoesNotExist, Http404, WrongStatus):  # it was deleted or archived
        stored = Rehearsal.objects.get(pk=rehearsal)
        design = Design.from_stored(stored.document)
        # Asked before, since its design may not fit a new roster, and after, since one may have come meanwhile.
        inputs = None if _inputs_changed(stored) else _inputs(stored, stored.created_at)
        if inputs is None or _inputs_changed(stored):  # its chunks would no longer simulate one and the same study
            with locked(stored.study):
                _stop(stored)
            return
        try:
            results = engine.run_chunk(design, engine.Guess.from_dict(stored.guess, design), chunk, *inputs)
        except DesignError as faults:  # some show only once a truth is made from the guess
            jobs.fail(job, " ".join(faults.errors.values()))
            return
        with locked(stored.study):
            if jobs.complete(job):
                RehearsalChunk.objects.create(rehearsal=stored, number=number, results=results)


@lru_cache(maxsize=2)
def _inputs(rehearsal: Rehearsal, started: datetime) -> tuple[Roster | None, Pilot | None]:
    """Kept between chunks, since a large roster takes as long to read as a chunk to run. Keys can be used again."""
    study = Study.objects.get(pk=rehearsal.study_id)
    study.protocol = Protocol(document=rehearsal.document)
    return histories.roster(study), histories.pilot(study)


def _inputs_changed(rehearsal: Rehearsal) -> bool:
    return rehearsal.study.events.filter(kind__in=INPUT_EVENTS, at__gt=rehearsal.created_at).exists()


def _substance(design: Design) -> dict[str, Any]:
    """With its defaults spelt out, so that saving a form unchanged is no change."""
    return design.model_dump(exclude=set(INCIDENTAL))


def _jobs(rehearsal: Rehearsal) -> QuerySet[Job]:
    return Job.objects.filter(study=rehearsal.study_id, kind=Job.Kind.REHEARSE, arguments__rehearsal=rehearsal.pk)


def _stop(rehearsal: Rehearsal) -> None:
    """Call it with the study locked. A chunk under way finds its job gone, and stores nothing."""
    dropped, _ = _jobs(rehearsal).filter(status=Job.Status.OWED).delete()
    if dropped:
        Rehearsal.objects.filter(pk=rehearsal.pk).update(cancelled=True)
