"""Did it read my file as I meant it? Shown before anything is saved."""

from dataclasses import fields
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app.models import Study, WaitingFile
from experiments_app.services import uploads
from experiments_app.services.changes import Refusal
from experiments_app.services.previews import ID_COLUMN, Preview
from experiments_app.tabular import BadChoice, Choices, Question, UnreadableFile, number_text
from experiments_app.tabular.mapping import ABSENT

from .figures import counted
from .study_views import Request, study_view
from .tables import Table

SAMPLE_ROWS = 5
CHOICE = "choice:"  # the prefix of the form fields that answer the reader's questions


@study_view("POST")
def receive(request: Request, study: Study) -> HttpResponse:
    if not (file := request.FILES.get("file")):
        raise Refusal("Choose a file of results first.", "file")
    try:
        content = uploads.content_of(file)
    except UnreadableFile as error:
        raise Refusal(str(error), "file") from None
    waiting = uploads.hold_file(study=study, user=request.user, name=file.name or "", content=content)
    return redirect("upload", study.pk, waiting.pk)


@study_view("GET")
def show(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    waiting = _waiting(study, file_id)
    try:
        seen = uploads.preview_file(waiting)
    except UnreadableFile as error:
        return render(request, "upload/unreadable.html", {"study": study, "waiting": waiting, "error": error})
    columns = _column_questions(study, seen)
    asked = {question.key for question in seen.answers.questions}
    context = {
        "study": study,
        "waiting": waiting,
        "seen": seen,
        "counts": seen.counts,
        "questions": [(question, columns.get(question.key, (None, None))[1]) for question in seen.answers.questions],
        "columns": [column for key, column in columns.items() if key not in asked],
        "absent": [outcome.name for outcome in study.design.outcomes if outcome.name not in seen.answers.columns],
        "sample": _sample(seen),
    }
    return render(request, "upload/preview.html", context)


@study_view("POST")
def choose(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    waiting = _waiting(study, file_id)
    answers = {key.removeprefix(CHOICE): value for key, value in request.POST.dict().items() if key.startswith(CHOICE)}
    try:
        choices = Choices() if "forget" in request.POST else Choices.from_dict(waiting.choices | answers)
    except BadChoice as error:
        messages.error(request, str(error))
    else:
        uploads.choose(waiting=waiting, choices=choices)
    return redirect("upload", study.pk, file_id)


@study_view("POST")
def confirm(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    # The page sends only the consents that its preview called for.
    consent = uploads.Consent(**{field.name: field.name in request.POST for field in fields(uploads.Consent)})
    try:
        upload = uploads.confirm_file(waiting=_waiting(study, file_id), user=request.user, consent=consent)
    except (uploads.Unsettled, UnreadableFile) as error:
        messages.error(request, f"Nothing was saved. {error}")
        return redirect("upload", study.pk, file_id)
    messages.success(request, f"Saved {counted(upload.counts['saved'], 'result')} from {upload.name}.")
    return redirect("study", study.pk)


@study_view("POST")
def discard(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    uploads.discard_file(waiting=_waiting(study, file_id))
    messages.info(request, "The file was discarded, and nothing was saved.")
    return redirect("study", study.pk)


def _waiting(study: Study, file_id: UUID) -> WaitingFile:
    if waiting := study.waiting_files.filter(pk=file_id).first():
        return waiting
    raise Refusal("That file is no longer waiting: it was saved, discarded or left for more than a day.", "file")


def _column_questions(study: Study, seen: Preview) -> dict[str, tuple[Question, str | None]]:
    """The mapping as questions that can be answered again, each with its present answer."""
    answers = seen.answers
    options = [(label, label) for label in answers.header]
    questions = [(Question("id_column", f"Column for {ID_COLUMN}", options), answers.id_column)]
    for outcome in study.design.outcomes:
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
    return Table("The first matched rows, as they were read", ["Row", ID_COLUMN, *answers.values], rows)
