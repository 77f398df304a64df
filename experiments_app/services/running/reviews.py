"""Putting right a batch that is held for review."""

from experiments_app.models import Batch, Study, User
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus, locked
from experiments_app.services.planning import amendments
from experiments_app.services.running import batches


def apply_remedy(*, study: Study, user: User, number: int, index: int) -> None:
    """Amends the design as the batch's concern at that index proposes, and checks the batch again."""
    with locked(study) as study:
        batch = queries.batch(study, number)
        concern = batch.concerns[index] if index < len(batch.concerns) else {}
        if batch.status != Batch.Status.HELD or not concern.get("amendment") or changed_since_held(study):
            raise WrongStatus("That remedy is no longer on offer.")
        amendments.amend(study=study, user=user, changes=concern["amendment"], reason=concern["message"])
        batches.close_batch(study=study, user=user, number=number, recheck=True)


def changed_since_held(study: Study) -> bool:
    """The concerns may then be out of date, and a remedy, which replaces whole keys, would undo an amendment."""
    kinds = ["batch_held", "amended", "results_uploaded", "upload_retracted"]
    return study.events.filter(kind__in=kinds).values_list("kind", flat=True).last() not in ("batch_held", None)
