"""What changes in the plan, and why? The design form again, with only what may still change."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app.access import Ability
from experiments_app.engine import Design, DesignError, amendment
from experiments_app.models import Study
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus, require_launched
from experiments_app.services.planning import amendments
from experiments_app.web.findings.stored import Findings
from experiments_app.web.forms import ReasonForm
from experiments_app.web.study_views import Request, posted, refusals_on, study_view

from .design_entries import to_entries
from .design_form import DesignForm
from .design_page import form_for, unused_sheet


class AmendmentForm(ReasonForm):
    use_required_attribute = False
    version = forms.IntegerField(widget=forms.HiddenInput)  # of the protocol that the form was filled from


@study_view(Ability.STEER, "GET", "POST")
def amend(request: Request, study: Study) -> HttpResponse:
    require_launched(study)
    form = form_for(request, to_entries(study.design) | {"plan": "typed"})
    why = AmendmentForm(posted(request), initial={"version": study.protocol.version})
    if _allowed(study, form) and why.is_valid():
        if why.cleaned_data["version"] != study.protocol.version:
            raise WrongStatus("The plan was changed after you opened the form. Look at it, and change it again.")
        with refusals_on(why):
            changes = _changes(study.design, form.design)
            amendments.amend(study=study, user=request.user, changes=changes, reason=why.cleaned_data["reason"])
            messages.success(request, "The plan was changed. It applies from the next sheet on.")
            return redirect("study-design", study.pk)
    context = {
        "study": study,
        "form": form,
        "why": why,
        "amending": True,
        "issued": queries.batches(study).count(),
        "unused": unused_sheet(study),
        "at_edge": Findings(queries.decisions(study).latest("after")).at_edge(),
    }
    return render(request, "planning/design/amend.html", context)


@study_view(Ability.STEER, "POST")
def preview(request: Request, study: Study) -> HttpResponse:
    form = DesignForm(request.POST.dict(), bound=True)
    changes = amendment.describe_changes(study.design, form.design) if _allowed(study, form) else None
    return render(request, "planning/design/amend_preview.html", {"form": form, "changes": changes})


@study_view(Ability.STEER, "GET", "POST")
def stop(request: Request, study: Study) -> HttpResponse:
    require_launched(study)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            amendments.finish_early(study=study, user=request.user, **form.cleaned_data)
            return redirect("study", study.pk)
    return render(request, "planning/stop.html", {"study": study, "form": form, "batch": queries.batches(study).last()})


def _allowed(study: Study, form: DesignForm) -> bool:
    if form.is_valid():
        try:
            amendment.check_amendment(study.design, form.design, queries.batches(study).count())
        except DesignError as error:
            form.place(error)
    return form.is_valid()


def _changes(old: Design, new: Design) -> dict[str, Any]:
    before, after, document = old.model_dump(), new.model_dump(), new.to_dict()
    return {key: document.get(key) for key in after if after[key] != before[key]}
