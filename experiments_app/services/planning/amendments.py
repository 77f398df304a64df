"""Changes of plan. Each is a new version of the protocol, with its reason."""

from collections.abc import Mapping
from typing import Any

from experiments_app.engine import Design, amendment
from experiments_app.models import Batch, Study, User
from experiments_app.reads import queries
from experiments_app.services.changes import (
    Refusal,
    WrongStatus,
    locked,
    record,
    require_idle,
    require_launched,
    require_reason,
)
from experiments_app.services.intake import results
from experiments_app.services.running import batches

from .drafts import UNTITLED, write_protocol


def amend(*, study: Study, user: User, changes: Mapping[str, Any], reason: str) -> None:
    """Replaces these keys of the design, and removes those set to None. No issued sheet changes."""
    reason = require_reason(reason)
    with locked(study) as study:
        design = study.design.changed(changes)
        if design == study.design:
            raise Refusal("This changes nothing in the design.", "changes")
        _amend(study, user, design, reason)


def shrink_next_batch(*, study: Study, user: User) -> None:
    """Takes up the offer of the largest batch that the money or the roster allows."""
    with locked(study) as study:
        if not (study.shortfall and study.shortfall["largest"]):
            raise WrongStatus("No smaller batch is on offer.")
        design = amendment.resized(study.design, _sizes(study), study.shortfall["largest"])
        _amend(study, user, design, study.shortfall["message"])


def finish_early(*, study: Study, user: User, reason: str) -> None:
    """Drops every batch still to come, and closes the current one with the results it has."""
    reason = require_reason(reason)
    with locked(study) as study:
        if study.status == Study.Status.FINISHED:
            return
        require_launched(study)
        if not _sizes(study):
            raise WrongStatus("This study has issued no sheet, so there is nothing to report on.")
        design = amendment.stopped(study.design, _sizes(study))
        if design != study.design:
            _amend(study, user, design, reason)
        if batch := queries.batches(study).exclude(status=Batch.Status.CLOSED).first():
            batches.close(study, user, batch, check=batch.status == Batch.Status.OPEN)


def _amend(study: Study, user: User, design: Design, reason: str) -> None:
    require_launched(study)
    require_idle(study)
    old, issued = study.design, len(_sizes(study))
    amendment.check_amendment(old, design, issued)
    protocol = write_protocol(study, design, version=study.protocol.version + 1, reason=reason, after=issued)
    study.name, study.revision = design.name or UNTITLED, study.revision + 1
    batches.reconsider(study)
    record(study, user, "amended", version=protocol.version, design=protocol.digest, reason=reason)
    if design.outcomes != old.outcomes:
        results.recount(study, user)


def _sizes(study: Study) -> list[int]:
    return list(queries.batches(study).values_list("size", flat=True))
