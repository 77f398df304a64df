"""Storing uploaded results, at once or after a preview."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from django.core.files.uploadedfile import UploadedFile

from experiments_app import queries
from experiments_app.models import Observation, Study, Upload, User, WaitingFile, bulk
from experiments_app.tabular import MAX_BYTES, Choices, Problem, Question, UnreadableFile

from . import batches
from .changes import Refusal, locked, record
from .previews import Preview, preview, require_launched


@dataclass(frozen=True)
class Consent:
    """What the user has agreed to. Without it nothing is left out and nothing is replaced."""

    skip_unknown: bool = False
    skip_invalid: bool = False
    replace: bool = False


class Unsettled(Refusal):
    """The file has problems or open questions, and none of it was stored."""

    def __init__(self, problems: list[Problem], questions: list[Question]) -> None:
        super().__init__((questions[0] if questions else problems[0]).message, "file")
        self.problems, self.questions = problems, questions


def content_of(file: UploadedFile) -> bytes:
    if (file.size or 0) > MAX_BYTES:
        raise Refusal(
            f"The file is larger than {MAX_BYTES // 2**20} MB. Split it, or leave out unused columns.", "file"
        )
    return bytes(file.read())


def upload_results(
    *, study: Study, user: User, name: str, content: bytes, choices: Choices, consent: Consent
) -> Upload:
    """Stores all of a file's new values or none. A batch that then has a result in every row closes."""
    seen = preview(study, content, choices)
    require_settled(seen, consent)
    upload = Upload.objects.create(study=study, user=user, name=name)
    try:
        _write_observations(upload, seen)
        with locked(study) as study:
            if study.revision != seen.study.revision:
                # Another upload got in first. Add what it displaced, so that this file still has the last word.
                written, seen = seen, seen.against(study)
                require_settled(seen, consent)
                _write_observations(upload, seen, skipping=written)
            _publish(study, user, upload, seen)
    finally:
        Upload.objects.filter(pk=upload.pk, revision=None).delete()
    return upload


def hold_file(*, study: Study, user: User, name: str, content: bytes) -> WaitingFile:
    """Keeps a file for its preview. The sweep deletes it after a day if nobody confirms or discards it."""
    require_launched(study)
    return WaitingFile.objects.create(study=study, user=user, name=name, content=content)


def preview_file(waiting: WaitingFile) -> Preview:
    return preview(waiting.study, bytes(waiting.content), Choices.from_dict(waiting.choices))


def choose(*, waiting: WaitingFile, choices: Choices) -> None:
    WaitingFile.objects.filter(pk=waiting.pk).update(choices=choices.to_dict())


def confirm_file(*, waiting: WaitingFile, user: User, consent: Consent) -> Upload:
    upload = upload_results(
        study=waiting.study,
        user=user,
        name=waiting.name,
        content=bytes(waiting.content),
        choices=Choices.from_dict(waiting.choices),
        consent=consent,
    )
    discard_file(waiting=waiting)
    return upload


def discard_file(*, waiting: WaitingFile) -> None:
    WaitingFile.objects.filter(pk=waiting.pk).delete()


def require_settled(seen: Preview, consent: Consent) -> None:
    problems = [
        *([] if consent.skip_invalid else seen.invalid),
        *([] if consent.skip_unknown else seen.unknown),
        *([] if consent.replace else seen.changed),
    ]
    if problems or seen.answers.questions:
        raise Unsettled(problems, seen.answers.questions)
    if not seen.batches:
        raise UnreadableFile("No row of the file has an assignment id of this study.")


def _write_observations(upload: Upload, seen: Preview, skipping: Preview | None = None) -> None:
    for at, part in enumerate(seen.batches):
        to_save = part.to_save & ~skipping.batches[at].to_save if skipping else part.to_save
        records, outcomes = np.nonzero(to_save.T)
        keys = part.batch.first_key + part.positions[records]
        bulk.insert(
            Observation,
            ["upload_id", "assignment_id", "outcome", "value"],
            zip(repeat(upload.pk), keys.tolist(), outcomes.tolist(), part.values[outcomes, records].tolist()),
        )


def _publish(study: Study, user: User, upload: Upload, seen: Preview) -> None:
    current = {batch.pk: batch for batch in queries.batches(study)}
    touched = [(current[part.batch.pk], part) for part in seen.batches]
    study.revision += 1
    upload.revision = study.revision
    upload.counts = seen.counts | {"late": sum(part.saved for batch, part in touched if batch.closed_at)}
    upload.counts["set_aside"] = dict(seen.answers.set_aside)
    upload.save(force_update=True)
    record(study, user, "results_uploaded", upload=upload.pk, **upload.counts)
    for batch, part in touched:
        batch.answered = part.answered
        batch.save()
        if not batch.closed_at and not batch.missing:
            batches.close(study, user, batch)
    if study.status == Study.Status.FINISHED and upload.counts["saved"]:
        study.status = Study.Status.ANALYSING
        record(study, user, "report_reopened")
        batches.queue_decision(study)
