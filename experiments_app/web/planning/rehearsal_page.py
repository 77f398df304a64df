"""Will this design learn anything, and is it better than an ordinary trial?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.engine import DesignError
from experiments_app.models import Pilot, Study
from experiments_app.prose import rehearsal as wording
from experiments_app.reads import queries
from experiments_app.services.changes import require_draft
from experiments_app.services.planning import rehearsals
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, posted, posted_number, refusals_on, study_view

from .rehearsal_form import GuessForm


@study_view(Ability.READ, "GET", "POST", to_post=Ability.STEER)
def show(request: Request, study: Study) -> HttpResponse:
    require_draft(study, "it is too late to rehearse it")
    latest, pilot = rehearsals.latest(study), Pilot.objects.filter(study=study).exists()
    last = {"tolerance": study.design.tolerance} | (latest.rehearsal.guess if latest else {})
    form = GuessForm(posted(request), study.design, last, pilot=pilot, roster=bool(queries.roster_size(study)))
    if form.is_valid():
        with refusals_on(form):
            try:
                rehearsals.start(study=study, guess=form.guess)
                return redirect("rehearsal", study.pk)
            except DesignError as faults:
                form.add_faults(faults.errors)
    context = {"study": study, "form": form, "pilot": pilot}
    return render(request, "planning/rehearsal/show.html", context | (_results(study, latest) if latest else {}))


@study_view(Ability.READ, "GET")
def progress(request: Request, study: Study) -> HttpResponse:
    """Polled while it runs. No content tells htmx to leave the page as it is."""
    latest = rehearsals.latest(study)
    if latest is None:
        return HttpResponse()
    if request.GET.get("seen") == _stage(latest):
        return HttpResponse(status=204)
    return render(request, "planning/rehearsal/results.html", {"study": study} | _results(study, latest))


@study_view(Ability.STEER, "POST")
def cancel(request: Request, study: Study) -> HttpResponse:
    rehearsals.cancel(study=study, number=posted_number(request, "number"))
    return redirect("rehearsal", study.pk)


@study_view(Ability.STEER, "POST")
def apply(request: Request, study: Study) -> HttpResponse:
    number, plan = posted_number(request, "number"), posted_number(request, "plan")
    label = rehearsals.apply_plan(study=study, user=request.user, number=number, plan=plan)
    messages.success(request, f"The draft now follows this plan: {label}.")
    return redirect("study", study.pk)


def _stalled(progress: rehearsals.Progress) -> bool:
    return progress.status == "running" and not queries.worker_is_up()


def _stage(progress: rehearsals.Progress) -> str:
    """Changes whenever the results on the page would."""
    return f"{progress.number}-{progress.done}-{len(progress.errors)}-{progress.status}-{_stalled(progress)}"


def _results(study: Study, progress: rehearsals.Progress) -> dict[str, Any]:
    context = {"progress": progress, "stage": _stage(progress), "stalled": _stalled(progress)}
    if not progress.summary:
        return context
    rehearsed = progress.design, progress.guess, progress.summary
    header, rows = wording.plan_table(*rehearsed)
    suggested = progress.summary["suggested"]
    offered = access.can(study).steer and progress.status != "running" and progress.applicable
    return context | {
        "offered": offered,
        "suggested": None if suggested == progress.followed else suggested,
        "answers": wording.answers(*rehearsed),
        "methods": Table("This design beside an equal-arms trial", *wording.method_table(*rehearsed)),
        "plan_header": header,
        "plans": [(index, rows[index]) for index, plan in enumerate(progress.plans) if plan["studies"]],
        "limits": wording.limit_sentences(*rehearsed),
    }
