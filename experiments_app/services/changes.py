"""What every change to a study shares: its lock, its event and the way it is refused."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404

from experiments_app.models import Event, Study, User

from .team import notices

MAX_REASON = 2000


class Refusal(Exception):
    """A request that changed nothing. The message says why, and `field` names what to put right."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class WrongStatus(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__(message, "status")


def require_reason(reason: str) -> str:
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise Refusal(f"Give a reason for the record, in at most {MAX_REASON:,} characters.", "reason")
    return reason.strip()


def require_draft(study: Study, otherwise: str) -> None:
    if study.status != Study.Status.DRAFT:
        raise WrongStatus(f"This study has been launched, so {otherwise}.")


def require_launched(study: Study) -> None:
    if study.status == Study.Status.DRAFT:
        raise WrongStatus("This study is a draft and has no sheet yet. Launch it first.")


def require_idle(study: Study) -> None:
    """For a change that the decision under way would not see."""
    if study.status == Study.Status.ANALYSING:
        raise WrongStatus("A batch is being analysed. Try again in a moment.")


@contextmanager
def locked(study: Study, *, archived_too: bool = False) -> Iterator[Study]:
    """A transaction in which nobody else changes the study. Yields the study as it now is.

    Every change passes through here, so this is what keeps an archived study as it is.
    """
    with transaction.atomic():
        study = get_object_or_404(Study.objects.select_for_update(), pk=study.pk, deleted_at=None)
        if study.archived and not archived_too:
            raise WrongStatus("This study is archived, so it cannot be changed. An owner can bring it back.")
        yield study


def record(study: Study, user: User | None, kind: str, **details: Any) -> None:
    """Saves a locked study together with the event that says what changed, and any notices of it."""
    study.save()
    notices.queue(Event.objects.create(study=study, user=user, kind=kind, details=details))
