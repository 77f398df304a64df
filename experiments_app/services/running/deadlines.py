"""What happens when a batch's deadline passes."""

from contextlib import suppress

from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from experiments_app.models import Batch, Event
from experiments_app.services.changes import WrongStatus, locked, record

from . import batches


def keep() -> None:
    """Records each deadline once, and closes its batch as soon as enough results are in."""
    for seen in _overdue().select_related("study"):
        if _has_enough(seen) or not _recorded(seen):
            with suppress(Http404, WrongStatus), locked(seen.study) as study:  # deleted or archived since
                for batch in _overdue().filter(pk=seen.pk):
                    closes = _has_enough(batch)
                    if not _recorded(batch):
                        counts = {"answered": batch.answered, "size": batch.size}
                        record(study, None, "deadline_passed", **_identity(batch), **counts, closes=closes)
                    if closes:
                        batches.close(study, None, batch)


def _overdue() -> QuerySet[Batch]:
    passed = Batch.objects.filter(status=Batch.Status.OPEN, deadline__lte=timezone.now())
    # A study that is deleted, or still being imported, has no members.
    return passed.filter(study__archived=False).exclude(study__memberships=None)


def _has_enough(batch: Batch) -> bool:
    share = 1 if batch.deadline_share is None else batch.deadline_share
    return batch.answered >= batch.size * share - 1e-6  # 70% of 10 rows is 7, whatever the float says


def _identity(batch: Batch) -> dict[str, object]:
    return {"batch": batch.number, "at": batch.deadline and batch.deadline.isoformat()}


def _recorded(batch: Batch) -> bool:
    same = {f"details__{key}": value for key, value in _identity(batch).items()}
    return Event.objects.filter(study=batch.study_id, kind="deadline_passed", **same).exists()
