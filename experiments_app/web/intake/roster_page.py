"""Who can be assigned, and are there enough of them for the plan?"""

from collections import Counter
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render

from experiments_app.access import Ability
from experiments_app.models import Study, User, WaitingFile
from experiments_app.prose.designs import describe_roster
from experiments_app.prose.figures import counted
from experiments_app.reads import headcounts, queries
from experiments_app.services.changes import Refusal, require_draft
from experiments_app.services.intake import files, layouts, rosters
from experiments_app.services.planning import amendments, drafts
from experiments_app.tabular import Choices, read_header
from experiments_app.web.study_views import Request, study_view

from .roster_fit import RosterFit
from .roster_form import LayoutForm


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    if not study.design.roster:
        require_draft(study, "it cannot be given a roster")
    context = {
        "study": study,
        "files": queries.roster_files(study),
        "lines": describe_roster(study.design),
        "roster": _stored(study),
    }
    return render(request, "intake/roster/show.html", context)


@study_view(Ability.STEER, "POST")
def size_to_waves(request: Request, study: Study) -> HttpResponse:
    if not (changes := study.design.roster and _stored(study).sized_to_waves()):
        raise Refusal("The batches cannot be sized to the waves, or are so already.", "roster")
    if study.status == Study.Status.DRAFT:
        drafts.change_draft(study=study, user=request.user, changes=changes)
    else:
        amendments.amend(study=study, user=request.user, changes=changes, reason="To follow the roster’s waves.")
    messages.success(request, "The batches now follow the waves.")
    return redirect("roster", study.pk)


@study_view(Ability.STEER, "POST")
def remove(request: Request, study: Study) -> HttpResponse:
    layouts.remove_with_columns(study=study, user=request.user)
    messages.success(request, "The roster was removed.")
    return redirect("study", study.pk)


def look(study: Study, waiting: WaitingFile, choices: Choices) -> dict[str, Any]:
    content, design, context = waiting.content, study.design, {}
    if layouts.can_choose(study):
        header, questions = read_header(content, choices)
        if questions:
            return {"questions": questions}
        if waiting.layout:
            design = design.changed({"roster": waiting.layout})
        context["layout_form"] = LayoutForm(design, header)
        if not waiting.layout:
            return context | {"questions": []}
    seen = rosters.preview_roster(study, content, choices, design)
    groups = queries.roster_groups(study) + Counter((each.stratum, each.cluster, each.wave) for each in seen.entries)
    count = headcounts.of_groups(groups, clustered=design.clustered)
    roster = RosterFit(design, count, queries.batches(study).count())
    return context | {"seen": seen, "questions": seen.answers.questions, "counts": seen.counts, "roster": roster}


def choose_columns(study: Study, waiting: WaitingFile, data: QueryDict) -> LayoutForm:
    choices = Choices.from_dict(waiting.choices)
    header, _ = read_header(waiting.content, choices)
    form = LayoutForm(study.design, header, data)
    if form.is_valid():
        files.lay_out(waiting=waiting, layout=form.layout)
        # Said outright, so that the reader does not ask again about columns with like headings.
        columns = {label: label for label in form.columns()}
        files.choose(waiting=waiting, choices=replace(choices, id_column=form.layout["id"], columns=columns))
    return form


def save(waiting: WaitingFile, user: User, consent: files.Consent) -> str:
    counts = layouts.confirm_roster(waiting=waiting, user=user, consent=consent)
    if not counts["added"]:
        return f"The roster is up to date with {waiting.name}."
    return f"Added {counted(counts['added'], 'unit')} from {waiting.name}."


def next_page(study: Study) -> str:
    """A draft whose roster fits its plan is ready to launch."""
    roster = _stored(study)
    settled = study.status == Study.Status.DRAFT and not roster.fit()["short"] and not roster.sized_to_waves()
    return "study" if settled else "roster"


def _stored(study: Study) -> RosterFit:
    return RosterFit(study.design, headcounts.of_roster(study), queries.batches(study).count())
