"""What do I do next?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.engine import amendment
from experiments_app.engine.rehearsal import launch_warnings
from experiments_app.engine.sheet import Shortfall
from experiments_app.models import Study
from experiments_app.reads import queries
from experiments_app.services.planning import amendments, drafts, rehearsals
from experiments_app.services.running import batches
from experiments_app.services.work import jobs
from experiments_app.web.findings.stored import Findings
from experiments_app.web.planning.design_wording import describe_study
from experiments_app.web.study_views import Request, posted_number, study_view

from . import field_page, review_page
from .sheet_page import costs


@study_view(Ability.FOLLOW, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    if not access.can(study).read:
        return field_page.show(request, study)
    if study.status == Study.Status.DRAFT:
        return _draft(request, study)
    return render(request, "running/show.html", _context(study, request.GET.get("after")))


@study_view(Ability.FOLLOW, "GET")
def progress(request: Request, study: Study) -> HttpResponse:
    """Polled during an analysis. No content tells htmx to leave the page as it is."""
    if study.status == Study.Status.ANALYSING and queries.worker_is_up():
        return HttpResponse(status=204)
    return redirect("study", study.pk)


@study_view(Ability.STEER, "POST")
def launch(request: Request, study: Study) -> HttpResponse:
    try:
        batches.launch(study=study, user=request.user)
    except Shortfall as short:
        return _draft(request, study, {"kind": short.kind, "message": str(short), "largest": short.largest})
    return redirect("study", study.pk)


@study_view(Ability.STEER, "POST")
def fix(request: Request, study: Study) -> HttpResponse:
    rehearsals.fix_warning(study=study, user=request.user, fix=request.POST.get("fix", ""))
    messages.success(request, "The design was changed. Check it, and launch it.")
    return redirect("study", study.pk)


@study_view(Ability.STEER, "POST")
def shrink(request: Request, study: Study) -> HttpResponse:
    """Takes up the offer of a smaller batch. A draft has no stored offer, so its page sends the size."""
    if study.status == Study.Status.DRAFT:
        design = amendment.resized(study.design, [], posted_number(request, "size"))
        drafts.edit_draft(study=study, user=request.user, design=design)
        messages.success(request, "Batch 1 was resized. Check the design, and launch it.")
    else:
        amendments.shrink_next_batch(study=study, user=request.user)
    return redirect("study", study.pk)


@study_view(Ability.STEER, "POST")
def retry(request: Request, study: Study) -> HttpResponse:
    jobs.retry(study=study, user=request.user)
    return redirect("study", study.pk)


def _draft(request: Request, study: Study, shortfall: dict[str, Any] | None = None) -> HttpResponse:
    context = {
        "study": study,
        "facts": describe_study(study),
        "units": queries.roster_size(study),
        "shortfall": shortfall,
        "warnings": launch_warnings(study.design),
        "rehearsal": rehearsals.latest(study),
    }
    return render(request, "planning/design/draft.html", context)


def _context(study: Study, after: str | None) -> dict[str, Any]:
    issued = list(queries.batches(study))
    batch, design = issued[-1] if issued else None, study.design
    decisions = list(queries.decisions(study))
    latest = Findings(decisions[-1])
    return {
        "study": study,
        "batch": batch,
        "costs": costs(study, batch),
        "shortfall": study.shortfall,
        "confirmation": design.confirmation and design.planned_batches,
        "issued": issued,
        "to_come": range(len(issued) + 1, (design.planned_batches or 0) + 1),
        "steps": [each.after for each in decisions],
        "findings": next((Findings(each) for each in decisions[:-1] if str(each.after) == after), latest),
        "latest": latest,
        "job": queries.failed_job(study) if study.status == Study.Status.FAILED else None,
        "stalled": study.status == Study.Status.ANALYSING and not queries.worker_is_up(),
        **(review_page.held(study, batch) if batch and study.status == Study.Status.REVIEW else {}),
    }
