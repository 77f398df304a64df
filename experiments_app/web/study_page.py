"""What do I do next?"""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import queries
from experiments_app.models import Study
from experiments_app.services import batches, jobs

from .findings import Findings
from .study_views import Request, study_view
from .wording import describe_design


@study_view("GET")
def show(request: Request, study: Study) -> HttpResponse:
    if study.status == Study.Status.DRAFT:
        return render(request, "design/draft.html", {"study": study, "facts": describe_design(study.design)})
    return render(request, "study/show.html", _context(study, request.GET.get("after")))


@study_view("GET")
def progress(request: Request, study: Study) -> HttpResponse:
    """Polled during an analysis. No content tells htmx to leave the page as it is."""
    if study.status == Study.Status.ANALYSING and queries.worker_is_up():
        return HttpResponse(status=204)
    return redirect("study", study.pk)


@study_view("POST")
def launch(request: Request, study: Study) -> HttpResponse:
    batches.launch(study=study, user=request.user)
    return redirect("study", study.pk)


@study_view("POST")
def retry(request: Request, study: Study) -> HttpResponse:
    jobs.retry(study=study, user=request.user)
    return redirect("study", study.pk)


def _context(study: Study, after: str | None) -> dict[str, Any]:
    issued = list(queries.batches(study))
    steps = list(queries.decisions(study).values_list("after", flat=True))
    shown = next((step for step in steps if str(step) == after), steps[-1])
    findings = Findings(study, queries.decision(study, shown))
    return {
        "study": study,
        "batch": issued[-1],
        "issued": issued,
        "to_come": range(len(issued) + 1, len(study.design.batches or ()) + 1),
        "steps": steps,
        "findings": findings,
        "latest": findings if shown == steps[-1] else Findings(study, queries.decision(study, steps[-1])),
        "job": queries.failed_job(study) if study.status == Study.Status.FAILED else None,
        "stalled": study.status == Study.Status.ANALYSING and not queries.worker_is_up(),
    }
