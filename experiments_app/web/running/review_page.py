"""Why is this batch held, and what would put it right?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from experiments_app import queries
from experiments_app.access import Ability
from experiments_app.models import Batch, Observation, Study, Upload
from experiments_app.services.changes import WrongStatus
from experiments_app.services.planning import amendments
from experiments_app.services.running import batches
from experiments_app.tabular import number_text
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view


@study_view(Ability.STEER, "POST")
def remedy(request: Request, study: Study, number: int, index: int) -> HttpResponse:
    batch = queries.batch(study, number)
    concern = batch.concerns[index] if index < len(batch.concerns) else {}
    if batch.status != Batch.Status.HELD or not concern.get("amendment") or changed_since_held(study):
        raise WrongStatus("That remedy is no longer on offer.")
    amendments.amend(study=study, user=request.user, changes=concern["amendment"], reason=concern["message"])
    batches.close_batch(study=study, user=request.user, number=number, recheck=True)
    messages.success(request, f"The design was amended, and batch {number} is checked again.")
    return redirect("study", study.pk)


def concerns(study: Study, batch: Batch) -> list[dict[str, Any]]:
    stale = {"amendment": None} if changed_since_held(study) else {}
    return [concern | stale | {"table": _rows(study, batch, concern["rows"])} for concern in batch.concerns]


def changed_since_held(study: Study) -> bool:
    """The concerns may then be out of date, and a remedy, which replaces whole keys, would undo an amendment."""
    kinds = ["batch_held", "amended", "results_uploaded", "upload_retracted"]
    return study.events.filter(kind__in=kinds).values_list("kind", flat=True).last() not in ("batch_held", None)


def _rows(study: Study, batch: Batch, rows: list[int]) -> Table:
    """The values as they now stand, so that a correction shows."""
    design, keys = study.design, [batch.first_key + row for row in rows]
    counted = Upload.objects.filter(study=study).counted_at(study.revision)
    stored = Observation.objects.filter(assignment__in=keys, upload__in=counted).order_by("upload__revision")
    values = {(key, at): number_text(value) for key, at, value in stored.values_list("assignment", "outcome", "value")}
    ids = {"assignment_id": "code"} | ({design.roster.id: "unit__label"} if design.roster else {})
    cells = [
        [
            str(key - batch.first_key + 1),
            *names,
            *(values.get((key, at), "blank") for at in range(len(design.outcomes))),
        ]
        for key, *names in queries.assignments(batch).filter(pk__in=keys).values_list("pk", *ids.values())
    ]
    return Table("Rows to look at", ["Sheet row", *ids, *(each.name for each in design.outcomes)], cells)
