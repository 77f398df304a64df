"""What was decided after a batch, and why? Also what can be done to a batch."""

from datetime import time
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app.access import Ability
from experiments_app.models import Batch, Study
from experiments_app.reads import headcounts, queries
from experiments_app.services.changes import Refusal
from experiments_app.services.intake import results
from experiments_app.services.running import batches, simulations
from experiments_app.web.findings.stored import Findings
from experiments_app.web.study_views import Request, posted, posted_number, refusals_on, study_view

from .forms import DeadlineForm, VoidForm
from .sheet_page import costs


@study_view(Ability.READ, "GET")
def latest(request: Request, study: Study) -> HttpResponse:
    """The last batch that has a decision to show, or else the first."""
    if not queries.batches(study).exists():
        raise Refusal("No sheet is out yet.", "batch")
    decided = queries.decisions(study).values_list("after", flat=True).last()
    return redirect("batch", study.pk, decided or 1)


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study, number: int) -> HttpResponse:
    batch, decision = queries.batch(study, number), queries.decisions(study).filter(after=number).first()
    context = {
        "study": study,
        "batch": batch,
        "costs": costs(study, batch),
        "issued": queries.batches(study),
        "voided": queries.voided_batches(study),
        "findings": Findings(decision) if decision else None,
        "confirmation_next": study.design.confirms(number + 1),
    }
    return render(request, "running/batch.html", context)


@study_view(Ability.STEER, "GET", "POST")
def close(request: Request, study: Study, number: int) -> HttpResponse:
    batch = queries.batch(study, number)
    if "absent_as_zero" in request.POST:
        absent = posted_number(request, "absent_as_zero")
        results.close_with_zeros(study=study, user=request.user, number=number, absent=absent)
    elif request.method == "POST":
        batches.close_batch(study=study, user=request.user, number=number, recheck="recheck" in request.POST)
    elif batch.status != Batch.Status.CLOSED:
        context = {"study": study, "batch": batch, "count": headcounts.of_batch(study, batch)}
        return render(request, "running/close.html", context)
    return redirect("study", study.pk)


@study_view(Ability.STEER, "GET", "POST")
def deadline(request: Request, study: Study, number: int) -> HttpResponse:
    batch = queries.batch(study, number)
    if "remove" in request.POST:
        batches.set_deadline(study=study, user=request.user, number=number, at=None, share=0)
        return redirect("study", study.pk)
    initial = {"zone": study.zone, "time": time(18), "share": 0.8}
    if batch.deadline:
        local = batch.deadline.astimezone(ZoneInfo(study.zone))
        initial |= {"day": local.date(), "time": local.time(), "share": batch.deadline_share}
    form = DeadlineForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals_on(form):
            share, zone = form.cleaned_data["share"], form.cleaned_data["zone"]
            batches.set_deadline(study=study, user=request.user, number=number, at=form.at, share=share, zone=zone)
            return redirect("study", study.pk)
    return render(request, "running/deadline.html", {"study": study, "batch": batch, "form": form})


@study_view(Ability.MANAGE, "GET", "POST")
def void(request: Request, study: Study, number: int) -> HttpResponse:
    batch, form = queries.batch(study, number), VoidForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            # A form sent twice must not void the replacement too.
            if request.POST.get("sheet") != str(batch.pk):
                raise Refusal("That sheet was voided already. This page is now about its replacement.", "sheet")
            batches.void_sheet(study=study, user=request.user, number=number, **form.cleaned_data)
            messages.success(request, "The sheet was voided. Destroy its copies, and use the new one.")
            return redirect("study", study.pk)
    return render(request, "running/sheet/void.html", {"study": study, "batch": batch, "form": form})


@study_view(Ability.STEER, "POST")
def simulate(request: Request, study: Study, number: int) -> HttpResponse:
    simulations.simulate_results(study=study, user=request.user, number=number)
    return redirect("study", study.pk)
