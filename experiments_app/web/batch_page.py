"""What was decided after a batch, and why? Also what can be done to a batch."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render

from experiments_app import downloads, queries
from experiments_app.models import Batch, Study
from experiments_app.services import batches, simulations

from .findings import Findings
from .study_views import Request, study_view


@study_view("GET")
def latest(request: Request, study: Study) -> HttpResponse:
    """The last batch that has a decision to show, or else the first."""
    decided = queries.decisions(study).values_list("after", flat=True).last()
    return redirect("batch", study.pk, decided or 1)


@study_view("GET")
def show(request: Request, study: Study, number: int) -> HttpResponse:
    batch, decision = queries.batch(study, number), queries.decisions(study).filter(after=number).first()
    context = {
        "study": study,
        "batch": batch,
        "issued": queries.batches(study),
        "findings": Findings(study, decision) if decision else None,
    }
    return render(request, "study/batch.html", context)


@study_view("GET")
def sheet(request: Request, study: Study, number: int) -> StreamingHttpResponse:
    return downloads.sheet_csv(study, queries.batch(study, number))


@study_view("GET", "POST")
def close(request: Request, study: Study, number: int) -> HttpResponse:
    batch = queries.batch(study, number)
    if request.method == "POST":
        batches.close_batch(study=study, user=request.user, number=number)
    elif batch.status == Batch.Status.OPEN:
        return render(request, "study/close.html", {"study": study, "batch": batch})
    return redirect("study", study.pk)


@study_view("POST")
def simulate(request: Request, study: Study, number: int) -> HttpResponse:
    simulations.simulate_results(study=study, user=request.user, number=number)
    return redirect("study", study.pk)
