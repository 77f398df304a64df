"""The job that emails one notice to one member."""

import logging
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from experiments_app.models import Event, Job
from experiments_app.prose.events import sentence
from experiments_app.services.work import jobs

from . import mail
from .notices import NOTICES, recipients

logger = logging.getLogger(__name__)

FIRST_DELAY = timedelta(minutes=1)  # doubled at each attempt, so that ten of them span more than eight hours


def send(job: Job, *, event: int, user: int) -> None:
    """A worker killed just after sending sends again: a notice may come twice, which is better than never."""
    happened = Event.objects.filter(pk=event).select_related("study").first()
    member = happened and recipients(happened).filter(pk=user).first()
    if happened and member and not happened.study.archived:
        try:
            _write(member.email, happened)
        except OSError as error:
            logger.warning("Could not send a notice: %s", error)
            _put_off(job, others_too=not isinstance(error, SMTPRecipientsRefused))
            if job.attempt >= job.attempt_limit:
                jobs.fail(job, f"The mail server did not take it: {error}")
            return
    jobs.complete(job)


def _write(to: str, event: Event) -> None:
    notice, study = NOTICES[event.kind], event.study
    page, emails = (settings.SITE_URL + reverse(name, args=[study.pk]) for name in (notice.page, "study-emails"))
    mail.send(
        to,
        "notice",
        name=study.name,
        subject=notice.subject,
        news=sentence(event.kind, event.details),
        advice=notice.advice,
        links=settings.SITE_URL and {"page": page, "emails": emails},
    )


def _put_off(job: Job, *, others_too: bool) -> None:
    """While the server is away the other notices wait as well, so that its time-out is not sat through for each."""
    now = timezone.now()
    owed = Job.objects.filter(kind=Job.Kind.NOTIFY, status=Job.Status.OWED)
    owed.filter(pk=job.pk, attempt=job.attempt).update(free_at=now + FIRST_DELAY * 2 ** (job.attempt - 1))
    if others_too:
        owed.filter(~Q(pk=job.pk), free_at__lte=now).update(free_at=now + FIRST_DELAY)
