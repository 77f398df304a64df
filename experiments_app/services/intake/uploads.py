"""Storing a file of results."""

from experiments_app.models import Batch, Study, Upload, User
from experiments_app.reads import headcounts, queries
from experiments_app.services.changes import WrongStatus, locked
from experiments_app.tabular import Choices, UnreadableFile

from . import files, remembering, results
from .previews import Preview, preview


def upload_results(
    *, study: Study, user: User, name: str, content: bytes, choices: Choices, consent: files.Consent
) -> Upload:
    """Stores all of a file's new values or none. A batch that then has a result in every row closes."""
    seen = preview(study, content, choices, user)
    require_settled(seen, consent)
    with results.staged(study, user, name) as upload:
        for part in seen.batches:
            results.write(upload, part.batch, part.values, part.to_save)
        with locked(study) as study:
            if (study.revision, study.updated_at) != (seen.study.revision, seen.study.updated_at):
                seen = _catch_up(study, upload, seen, consent)
            remembering.remember(study, user, choices.remembered(seen.answers.signatures))
            _publish(study, user, upload, seen)
    for batch in queries.batches(study).filter(status=Batch.Status.OPEN):
        headcounts.of_batch(study, batch)  # counted now, so that no page waits for that
    return upload


def require_settled(seen: Preview, consent: files.Consent) -> None:
    unknown = seen.matcher.unknown()  # lazy, so that nearest ids are not sought for rows that are being skipped
    files.require_settled(
        seen.answers.questions, consent, seen.invalid, unknown, seen.changed, seen.unusual, seen.taken
    )
    if not seen.batches:
        raise UnreadableFile("No row of the file has an id that is on a sheet of this study.")


def _catch_up(study: Study, upload: Upload, written: Preview, consent: files.Consent) -> Preview:
    """Another change got in first. Add what it displaced, so that this file still has the last word."""
    seen = written.against(study)
    same_sheets = [part.batch for part in seen.batches] == [part.batch for part in written.batches]
    if study.protocol != written.study.protocol or not same_sheets:
        raise WrongStatus("The study's plan changed while the file was being read. Upload it again.")
    require_settled(seen, consent)
    for now, before in zip(seen.batches, written.batches, strict=True):
        results.write(upload, now.batch, now.values, now.to_save & ~before.to_save)
    return seen


def _publish(study: Study, user: User, upload: Upload, seen: Preview) -> None:
    current = {batch.pk: batch for batch in queries.batches(study)}
    touched = [(current[part.batch.pk], part) for part in seen.batches]
    repeated = {str(batch.pk): part.values == part.stored for batch, part in touched}
    upload.repeated = {key: results.pack(cells) for key, cells in repeated.items() if cells.any()}
    late = sum(part.saved for batch, part in touched if batch.closed_at)
    counts = seen.counts | {"late": late, "set_aside": dict(seen.answers.set_aside)}
    results.publish(study, user, upload, counts | ({"doubts": seen.doubts} if seen.doubts else {}))
    for batch, part in touched:
        results.set_answered(study, user, batch, part.answered)
