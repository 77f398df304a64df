"""What every upload shares: a file that waits for its preview, and the problems that the user has to accept."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from experiments_app.models import FileContent, Study, User, WaitingFile
from experiments_app.models.wiping import empty_log
from experiments_app.services.changes import Refusal, locked, require_launched
from experiments_app.tabular import MAX_BYTES, Choices, Problem, Question, reporting
from experiments_app.tabular.containers.source import TOO_LARGE

from . import remembering
from .matching import PROBLEMS_LISTED

PROGRESS_SECONDS = 0.4

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class Consent:
    """What the user has agreed to. Without it nothing is left out and nothing is replaced."""

    skip_unknown: bool = False
    skip_invalid: bool = False
    replace: bool = False
    accept_unusual: bool = False
    skip_taken: bool = False


class Unsettled(Refusal):
    """The file has problems or open questions, and none of it was stored."""

    def __init__(self, problems: Sequence[Problem], questions: Sequence[Question]) -> None:
        super().__init__((questions[0] if questions else problems[0]).message, "file")
        self.problems, self.questions = problems, questions


def require_settled(
    questions: Sequence[Question],
    consent: Consent,
    invalid: Sequence[Problem],
    unknown: Iterable[Problem] = (),
    changed: Sequence[Problem] = (),
    unusual: Sequence[Problem] = (),
    taken: Sequence[Problem] = (),
) -> None:
    accepted = [(invalid, consent.skip_invalid), (unknown, consent.skip_unknown), (changed, consent.replace)]
    accepted += [(unusual, consent.accept_unusual), (taken, consent.skip_taken)]
    problems = [problem for listed, agreed in accepted if not agreed for problem in islice(listed, PROBLEMS_LISTED)]
    if problems or questions:
        raise Unsettled(problems, questions)


def content_of(file: UploadedFile) -> bytes:
    if (file.size or 0) > MAX_BYTES:
        raise Refusal(TOO_LARGE, "file")
    return bytes(file.read())


def hold_file(
    *, study: Study, user: User, name: str, content: bytes, purpose: str = WaitingFile.Purpose.RESULTS
) -> WaitingFile:
    """Keeps a file for its preview. The sweep deletes it after a day if nobody confirms or discards it."""
    choices = {}
    if purpose == WaitingFile.Purpose.RESULTS:
        require_launched(study)
        choices = remembering.recall(study, user)
    with locked(study):
        waiting = WaitingFile.objects.create(
            study=study, user=user, name=name, size=len(content), purpose=purpose, choices=choices
        )
        FileContent.objects.create(file=waiting, data=content)
    return waiting


@contextmanager
def tracked(waiting: WaitingFile) -> Iterator[None]:
    """Writes the progress of any read in the block to the file's row, where another request can see it."""
    row, written_at = WaitingFile.objects.filter(pk=waiting.pk), time.monotonic()

    def note(fraction: float) -> None:
        nonlocal written_at
        if time.monotonic() - written_at > PROGRESS_SECONDS:
            row.update(progress=fraction)
            written_at = time.monotonic()

    with reporting(note):
        try:
            yield
        finally:
            row.exclude(progress=0).update(progress=0)


def choose(*, waiting: WaitingFile, choices: Choices) -> None:
    WaitingFile.objects.filter(pk=waiting.pk).update(choices=choices.to_dict())


def lay_out(*, waiting: WaitingFile, layout: dict[str, Any]) -> None:
    WaitingFile.objects.filter(pk=waiting.pk).update(layout=layout)


def confirm_file(waiting: WaitingFile, store: Callable[..., Stored], *, user: User, consent: Consent) -> Stored:
    """Hands a waiting file to the service that stores its kind, and then deletes it."""
    content, choices = waiting.content, Choices.from_dict(waiting.choices)
    stored = store(study=waiting.study, user=user, name=waiting.name, content=content, choices=choices, consent=consent)
    discard_file(waiting=waiting)
    return stored


def discard_file(*, waiting: WaitingFile) -> None:
    WaitingFile.objects.filter(pk=waiting.pk).delete()
    transaction.on_commit(empty_log, robust=True)
