"""Putting a study away, and bringing it back. `changes.locked` is what refuses changes in between."""

from experiments_app.models import Study, User
from experiments_app.reads import queries
from experiments_app.services.changes import locked, record, require_idle
from experiments_app.services.planning import rehearsals
from experiments_app.services.running import batches


def archive(*, study: Study, user: User) -> None:
    """Waits for no decision: one under way refuses it. A running rehearsal is cancelled, and unsaved files go."""
    with locked(study, archived_too=True) as study:
        if study.archived:
            return
        require_idle(study)
        if rehearsal := rehearsals.latest(study):
            rehearsals.cancel(study=study, number=rehearsal.number)
        study.waiting_files.all().delete()
        study.archived = True
        record(study, user, "archived")


def bring_back(*, study: Study, user: User) -> None:
    """A deadline that has passed is removed, since it would close its batch before anyone could look."""
    with locked(study, archived_too=True) as study:
        if not study.archived:
            return
        study.archived = False
        last = study.events.filter(kind__in=("archived", "participant_erased")).last()
        if study.status == Study.Status.WAITING and last and last.kind == "participant_erased":
            batches.reconsider(study)  # the smaller batch on offer may have counted on them
        record(study, user, "brought_back")
        for batch in queries.batches(study):
            if batch.overdue:
                batches.set_deadline(study=study, user=user, number=batch.number, at=None, share=0)
