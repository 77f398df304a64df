"""Which results are in, and what would another file of them change?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.models import Study, User, WaitingFile
from experiments_app.prose.figures import counted
from experiments_app.services.changes import require_launched
from experiments_app.services.intake import files, own_uploads, previews, remembering, uploads
from experiments_app.services.intake.previews import ID_COLUMN, Preview
from experiments_app.tabular import Choices, Question, number_text
from experiments_app.tabular.layout.mapping import ABSENT
from experiments_app.web.findings.tables import SAMPLE_ROWS, Table
from experiments_app.web.forms import ReasonForm
from experiments_app.web.study_views import Request, posted, refusals_on, study_view

from .outcome_figures import glances


@study_view(Ability.FOLLOW, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    require_launched(study)
    context = {
        "study": study,
        "uploads": own_uploads.visible(study, request.user).select_related("user").reverse(),
        "settled": () if access.can(study).read else own_uploads.in_closed_batches(study, request.user),
        "waiting": unsaved(study, request.user),
    }
    return render(request, "intake/upload/list.html", context)


@study_view(Ability.COLLECT, "GET", "POST")
def retract(request: Request, study: Study, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(own_uploads.visible(study, request.user), pk=upload_id)
    own_uploads.require_retractable(study, request.user, upload)
    form = ReasonForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            own_uploads.retract(study=study, user=request.user, upload_id=upload_id, **form.cleaned_data)
            messages.success(request, f"{upload.name} was retracted.")
            return redirect("results", study.pk)
    return render(request, "intake/upload/retract.html", {"study": study, "upload": upload, "form": form})


def unsaved(study: Study, user: User) -> list[WaitingFile]:
    """Only the latest: earlier ones are mostly attempts at the same file."""
    return list(study.waiting_files.filter(user=user, purpose=WaitingFile.Purpose.RESULTS).order_by("-created_at")[:1])


def look(study: Study, waiting: WaitingFile, choices: Choices) -> dict[str, Any]:
    seen = previews.preview(study, waiting.content, choices, waiting.user)
    columns, reading = _column_questions(study, seen), remembering.recall(study, waiting.user)
    asked = {question.key for question in seen.answers.questions}
    return {
        "seen": seen,
        "questions": seen.answers.questions,
        "counts": seen.counts,
        "remembered": bool(reading) and all(waiting.choices.get(k) == v for k, v in reading.items()),
        "columns": [column for key, column in columns.items() if key not in asked],
        "absent": [measure.name for measure in study.design.measures if measure.name not in seen.answers.columns],
        "sample": _sample(seen),
        "glances": glances(study.design, seen.answers),
    }


def save(waiting: WaitingFile, user: User, consent: files.Consent) -> str:
    upload = files.confirm_file(waiting, uploads.upload_results, user=user, consent=consent)
    return f"Saved {counted(upload.counts['saved'], 'result')} from {upload.name}."


def _column_questions(study: Study, seen: Preview) -> dict[str, tuple[Question, str | None]]:
    """The mapping as questions that can be answered again, each with its present answer."""
    answers, layout = seen.answers, study.design.roster
    options = [(label, label) for label in answers.header]
    questions = [
        (
            Question("id_column", f"Column for {ID_COLUMN}{f' or {layout.id}' if layout else ''}", options),
            answers.id_column,
        )
    ]
    for outcome in study.design.measures:
        question = Question(f"columns.{outcome.name}", f"Column for {outcome.name}", [*options, ABSENT])
        questions.append((question, answers.columns.get(outcome.name, ABSENT[0])))
    return {question.key: (question, answer) for question, answer in questions}


def _sample(seen: Preview) -> Table:
    answers = seen.answers
    rows = [
        [
            str(answers.rows[at]),
            answers.ids[at],
            *(number_text(each[at]) or "missing" for each in answers.values.values()),
        ]
        for at in answers.rows.argsort()[:SAMPLE_ROWS]
    ]
    return Table("The first rows", ["Row", answers.id_column or ID_COLUMN, *answers.values], rows)
