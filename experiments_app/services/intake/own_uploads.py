"""The limits on a member who uploads results and may not read them: they see and undo only their own."""

import numpy as np
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from numpy.typing import NDArray

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.models import Batch, Study, Upload, User
from experiments_app.reads import histories, queries
from experiments_app.services.changes import WrongStatus, locked

from . import results


def visible(study: Study, user: User) -> QuerySet[Upload]:
    uploads = queries.uploads(study)
    return uploads if access.has(study, user, Ability.READ) else uploads.filter(user=user)


def given_by_others(study: Study, batch: Batch, user: User) -> NDArray[np.bool_]:
    """For each measure and row, whether the value that counts is somebody else's. A declared zero is nobody's."""
    design = study.design
    latest = histories.latest(design, batch, study.revision)
    anothers = [each.user_id != user.pk and not each.imputed for each in latest.uploads]
    others = np.array([False, *anothers])[latest.givers]
    # Whether a question was asked gives away the answer that led to it, so it goes with that answer.
    names = [outcome.name for outcome in design.outcomes]
    gates = [(at, names.index(each.zero_when)) for at, each in enumerate(design.outcomes) if each.zero_when]
    for at, gate in gates * len(gates):  # repeated, since one skip can lead to another
        others[at] |= others[gate]
    return others


def in_closed_batches(study: Study, user: User) -> set[int]:
    """The user's uploads that gave a result to a batch which is now closed."""
    closed = {str(batch.pk) for batch in queries.batches(study).filter(status=Batch.Status.CLOSED)}
    own = queries.uploads(study).filter(user=user).values_list("pk", "given")
    return {key for key, given in own if not closed.isdisjoint(given)}


def require_retractable(study: Study, user: User, upload: Upload) -> None:
    if not access.has(study, user, Ability.STEER) and upload.pk in in_closed_batches(study, user):
        raise WrongStatus("This file has results in a closed batch. Ask an owner or an analyst to retract it.")


def retract(*, study: Study, user: User, upload_id: int, reason: str) -> None:
    """Any upload, for those who run the study. For the others, their own, until its batch closes."""
    with locked(study) as study:
        require_retractable(study, user, get_object_or_404(visible(study, user), pk=upload_id))
        results.retract(study=study, user=user, upload_id=upload_id, reason=reason)
