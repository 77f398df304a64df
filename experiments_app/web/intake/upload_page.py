"""Did it read my file as I meant it? Shown before anything is saved."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from experiments_app import access, downloads
from experiments_app.access import Ability
from experiments_app.models import Study, User, WaitingFile
from experiments_app.services.changes import Refusal
from experiments_app.services.intake import files
from experiments_app.services.team.limits import UPLOADS
from experiments_app.tabular import BadChoice, Choices, Question, UnreadableFile
from experiments_app.web.limits import limited
from experiments_app.web.study_views import Request, study_view

from . import meanings, pilot_page, results_page, roster_page

CHOICE = "choice:"  # the prefix of the form fields that answer the reader's questions
LARGE = 2**20  # bytes: a workbook of this size takes about a second to read


@dataclass(frozen=True)
class Kind:
    """What is particular to one purpose of a file. Its template is named after the purpose."""

    look: Callable[[Study, WaitingFile, Choices], dict[str, Any]]  # the preview's context, with its `questions`
    save: Callable[[WaitingFile, User, files.Consent], str]  # returns what to tell the user
    needs: Ability
    next_page: Callable[[Study], str] = lambda _: "study"


KINDS: dict[str, Kind] = {
    WaitingFile.Purpose.RESULTS: Kind(results_page.look, results_page.save, Ability.COLLECT),
    WaitingFile.Purpose.ROSTER: Kind(roster_page.look, roster_page.save, Ability.STEER, roster_page.next_page),
    WaitingFile.Purpose.PILOT: Kind(pilot_page.look, pilot_page.save, Ability.STEER),
}


@study_view(Ability.COLLECT, "POST")
@limited(UPLOADS)
def receive(request: Request, study: Study) -> HttpResponse:
    purpose = request.POST.get("purpose", WaitingFile.Purpose.RESULTS)
    if not (file := request.FILES.get("file")) or purpose not in KINDS:
        raise Refusal("Choose a file first.", "file")
    access.require(study, KINDS[purpose].needs)
    content, replacing = files.content_of(file), _file_id(request.POST.get("replacing", ""))
    waiting = files.hold_file(study=study, user=request.user, name=file.name or "", content=content, purpose=purpose)
    if replacing and (earlier := study.waiting_files.filter(pk=replacing, user=request.user).first()):
        files.discard_file(waiting=earlier)
    return redirect("upload", study.pk, waiting.pk)


@study_view(Ability.COLLECT, "GET")
def show(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    waiting = _waiting(request, study, file_id)
    if "now" not in request.GET and _is_large(waiting):
        return render(request, "intake/upload/reading.html", {"study": study, "waiting": waiting})
    return _preview(request, study, waiting)


@study_view(Ability.COLLECT, "GET")
def progress(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    """Polled during a long read. No content tells htmx to leave the bar as it is."""
    if share := study.waiting_files.filter(pk=file_id, user=request.user).values_list("progress", flat=True).first():
        return render(request, "intake/upload/progress.html", {"share": share})
    return HttpResponse(status=204)


@study_view(Ability.COLLECT, "GET")
def problems(request: Request, study: Study, file_id: UUID) -> HttpResponseBase:
    try:
        seen = _look(study, _waiting(request, study, file_id)).get("seen")
    except UnreadableFile:
        seen = None
    return downloads.problems_csv(study, seen.all_problems()) if seen else redirect("upload", study.pk, file_id)


@study_view(Ability.STEER, "POST")
def columns(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    """Takes the choice of a first roster's columns."""
    waiting = _waiting(request, study, file_id)
    try:
        form = roster_page.choose_columns(study, waiting, request.POST)
    except UnreadableFile:
        return redirect("upload", study.pk, file_id)
    if form.errors:
        return render(request, "intake/upload/roster.html", {"study": study, "waiting": waiting, "layout_form": form})
    return redirect("upload", study.pk, file_id)


@study_view(Ability.COLLECT, "POST")
def choose(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    waiting = _waiting(request, study, file_id)
    answers = {key.removeprefix(CHOICE): value for key, value in request.POST.dict().items() if key.startswith(CHOICE)}
    return _read_again(request, waiting, lambda old: Choices() if "forget" in request.POST else old.settle_all(answers))


@study_view(Ability.COLLECT, "POST")
def give_meanings(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    waiting, typed = _waiting(request, study, file_id), meanings.posted(request.POST)
    if any(meaning.error for meaning in typed):
        messages.error(request, "The numbers were not applied. Correct the one that is marked below.")
        return _preview(request, study, waiting, meanings=typed, more_codes=request.POST.get("codes", ""))
    return _read_again(request, waiting, lambda old: meanings.applied(old, typed, request.POST))


def _read_again(request: Request, waiting: WaitingFile, change: Callable[[Choices], Choices]) -> HttpResponse:
    try:
        files.choose(waiting=waiting, choices=change(Choices.from_dict(waiting.choices)))
    except BadChoice as error:
        messages.error(request, str(error))
    return redirect("upload", waiting.study_id, waiting.pk)


@study_view(Ability.COLLECT, "POST")
def confirm(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    # The page sends only the consents that its preview called for.
    agreed = [field.name for field in fields(files.Consent) if field.name in request.POST]
    waiting = _waiting(request, study, file_id)
    if "now" not in request.POST and _is_large(waiting):
        return render(
            request, "intake/upload/reading.html", {"study": study, "waiting": waiting, "sent": [*agreed, "now"]}
        )
    response = _save(request, study, waiting, files.Consent(**dict.fromkeys(agreed, True)))
    return HttpResponseClientRedirect(response["Location"]) if "HX-Request" in request.headers else response


def _save(request: Request, study: Study, waiting: WaitingFile, consent: files.Consent) -> HttpResponse:
    try:
        with files.tracked(waiting):
            saved = KINDS[waiting.purpose].save(waiting, request.user, consent)
    except (Refusal, UnreadableFile) as error:
        messages.error(request, f"Nothing was saved. {error}")
        return redirect("upload", study.pk, waiting.pk)
    messages.success(request, saved)
    return redirect(KINDS[waiting.purpose].next_page(waiting.study), study.pk)


@study_view(Ability.COLLECT, "POST")
def discard(request: Request, study: Study, file_id: UUID) -> HttpResponse:
    files.discard_file(waiting=_waiting(request, study, file_id))
    messages.info(request, "The file was discarded, and nothing was saved.")
    return redirect("study", study.pk)


def _look(study: Study, waiting: WaitingFile) -> dict[str, Any]:
    with files.tracked(waiting):
        return KINDS[waiting.purpose].look(study, waiting, Choices.from_dict(waiting.choices))


def _preview(request: Request, study: Study, waiting: WaitingFile, **typed: Any) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "waiting": waiting}
    try:
        context |= _look(study, waiting)
    except UnreadableFile as error:
        return render(request, "intake/upload/unreadable.html", context | {"error": error})
    if seen := context.get("seen"):
        choices = Choices.from_dict(waiting.choices)
        binary = [outcome.name for outcome in study.design.outcomes if outcome.kind == "binary"]
        context |= {
            "binary": binary,
            "meanings": meanings.listed(seen.answers, choices, binary),
            "words_first": meanings.mostly_words(seen.answers),
            "answered": meanings.other_answers(choices),
        }
    context["questions"] = [(question, _proposed(question, seen)) for question in context["questions"]]
    captions = seen.answers.captions if seen else {}
    for key in ("questions", "columns"):
        context[key] = [(_captioned(each, captions), answer) for each, answer in context.get(key, ())]
    return render(request, f"intake/upload/{waiting.purpose}.html", context | typed)


def _captioned(question: Question, captions: dict[str, str]) -> Question:
    """Q7 says little without the question that it asked."""
    if question.key.partition(".")[0] not in ("id_column", "columns"):
        return question
    options = [
        (value, f"{label}: {captions[value]}" if value in captions else label) for value, label in question.options
    ]
    return replace(question, options=options)


def _proposed(question: Question, seen: Any) -> str | None:
    if seen is None:
        return None
    answers = seen.answers
    columns = {f"columns.{name}": label for name, label in answers.columns.items()}
    return (columns | {"id_column": answers.id_column}).get(question.key)


def _file_id(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None


def _is_large(waiting: WaitingFile) -> bool:
    return waiting.size > LARGE


def _waiting(request: Request, study: Study, file_id: UUID) -> WaitingFile:
    """A file is its sender's alone until it is saved."""
    if waiting := study.waiting_files.filter(pk=file_id, user=request.user).first():
        access.require(study, KINDS[waiting.purpose].needs)
        return waiting
    raise Refusal("That file is no longer waiting: it was saved, discarded or left for more than a day.", "file")
