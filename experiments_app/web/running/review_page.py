"""Why is this batch held, and what would put it right?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from experiments_app.access import Ability
from experiments_app.models import Batch, Observation, Study, Upload
from experiments_app.reads import queries
from experiments_app.services.running import reviews
from experiments_app.tabular import number_text
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view


@study_view(Ability.STEER, "POST")
def remedy(request: Request, study: Study, number: int, index: int) -> HttpResponse:
    reviews.apply_remedy(study=study, user=request.user, number=number, index=index)
    messages.success(request, f"The design was amended, and batch {number} is checked again.")
    return redirect("study", study.pk)


def held(study: Study, batch: Batch) -> dict[str, Any]:
    """What the overview shows of a held batch."""
    concerns = [concern | {"table": _rows(study, batch, concern["rows"])} for concern in batch.concerns]
    return {"concerns": concerns, "changed": reviews.changed_since_held(study)}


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
