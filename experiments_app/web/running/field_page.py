"""What do I take to the field, and where do the results go? The study's page for those who may not read it."""

from django.http import HttpResponse
from django.shortcuts import render

from experiments_app.models import Batch, Study
from experiments_app.reads import headcounts, queries
from experiments_app.web.intake.results_page import unsaved
from experiments_app.web.study_views import Request


def show(request: Request, study: Study) -> HttpResponse:
    issued = [headcounts.without_telling(study, batch) for batch in queries.batches(study)]
    batch = next((each for each in issued if each.status == Batch.Status.OPEN), None)
    context = {
        "study": study,
        "batch": batch,
        "earlier": [each for each in reversed(issued) if each != batch],
        "replaces": batch and queries.voided_batches(study).filter(number=batch.number).exists(),
        "waiting": unsaved(study, request.user),
    }
    return render(request, "running/field.html", context)
