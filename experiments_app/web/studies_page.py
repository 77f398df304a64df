"""Which of my studies needs me now?"""

from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from experiments_app import access
from experiments_app.engine.examples import EXAMPLES
from experiments_app.models import Batch, Study
from experiments_app.reads import headcounts, queries
from experiments_app.services.running import simulations

from .study_views import Request

URGENCY = ["failed", "review", "waiting", "collecting", "analysing", "draft", "finished"]


def show(request: Request) -> HttpResponse:
    current = Batch.objects.live().filter(study=OuterRef("pk"), number=OuterRef("current_batch"))
    studies = access.studies_of(request.user).annotate(
        **{field: Subquery(current.values(field)) for field in ("size", "answered", "deadline")}
    )
    ordered = sorted(map(access.with_can, studies), key=lambda study: URGENCY.index(study.status))
    for study in ordered:
        if study.status == Study.Status.COLLECTING and not access.can(study).read:
            batch = queries.batch(study, study.current_batch or 0)
            vars(study)["answered"] = headcounts.without_telling(study, batch).answered
    context = {
        "studies": [study for study in ordered if not study.archived],
        "archived": [study for study in ordered if study.archived],
        "now": timezone.now(),
    }
    return render(request, "studies.html", context)


def examples(request: Request) -> HttpResponse:
    if (example := request.POST.get("example", "")) in EXAMPLES:
        return redirect("study", simulations.start_example(user=request.user, example=example).pk)
    return render(request, "examples.html", {"examples": EXAMPLES})
