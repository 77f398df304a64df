"""Which events the team is emailed about, and who is told."""

from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.models import Event, Job, Study, User


class Notice(NamedTuple):
    told: Ability
    subject: str
    advice: str
    page: str = "study"
    once_per: tuple[str, ...] = ()  # details; every late file makes the last decision again, which is no news


NOTICES = {
    "sheet_issued": Notice(Ability.COLLECT, "A sheet is ready", "Download it from the study's page."),
    "deadline_passed": Notice(Ability.COLLECT, "A deadline has passed", "Upload any results that you still have."),
    "batch_held": Notice(
        Ability.STEER, "A batch needs review", "No sheet follows until someone corrects the results or accepts them."
    ),
    "waiting": Notice(
        Ability.STEER, "The next sheet is held up", "The study's page shows the choices.", once_per=("batch", "needs")
    ),
    "finished": Notice(Ability.READ, "The study has finished", "Its report is ready.", "report", ("batch",)),
    "analysis_failed": Notice(Ability.STEER, "The analysis failed", "No results were lost. Try it again."),
    "details_failed": Notice(Ability.STEER, "Part of the report failed", "Try it again.", "report"),
    "rehearsal_failed": Notice(Ability.STEER, "A rehearsal failed", "Its page says why.", "rehearsal"),
}


def queue(event: Event) -> None:
    """Call it in the event's transaction. The next sweep wakes a worker, so no request waits even for the broker."""
    notice, study = NOTICES.get(event.kind), event.study
    if notice is None or not settings.SENDS_MAIL or study.simulation:
        return
    same = {f"details__{key}": event.details[key] for key in notice.once_per}
    if same and study.events.filter(kind=event.kind, pk__lt=event.pk, **same).exists():
        return
    Job.objects.bulk_create(
        Job(study=study, kind=Job.Kind.NOTIFY, arguments={"event": event.pk, "user": user.pk})
        for user in recipients(event)
        if user.pk != event.user_id
    )


def recipients(event: Event) -> QuerySet[User]:
    """Whoever joined by a link may have typed any address, so it must have been proved."""
    wanting = event.study.memberships.filter(emailed=True).values("user")
    return access.members_who(event.study, NOTICES[event.kind].told).filter(pk__in=wanting, email_proved=True)


def is_emailed(study: Study, user: User) -> bool:
    return study.memberships.filter(user=user, emailed=True).exists()


def choose(*, study: Study, user: User, emailed: bool) -> None:
    """A member's own preference. It changes nothing in the study, so it is no event."""
    study.memberships.filter(user=user).update(emailed=emailed)
