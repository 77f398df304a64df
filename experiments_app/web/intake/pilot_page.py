"""What did a pilot find, for batch 1 to start from?"""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from experiments_app.access import Ability
from experiments_app.models import Pilot, Study, User, WaitingFile
from experiments_app.prose.figures import counted
from experiments_app.services.changes import require_draft
from experiments_app.services.intake import files, pilots
from experiments_app.tabular import Choices, number_text
from experiments_app.web.findings.tables import SAMPLE_ROWS, Table
from experiments_app.web.study_views import Request, study_view


@study_view(Ability.STEER, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    require_draft(study, "a pilot can no longer inform its first batch")
    pilot = Pilot.objects.filter(study=study).defer("columns").first()
    return render(request, "intake/pilot.html", {"study": study, "pilot": pilot})


@study_view(Ability.STEER, "POST")
def remove(request: Request, study: Study) -> HttpResponse:
    pilots.remove_pilot(study=study, user=request.user)
    messages.success(request, "The pilot’s data were removed.")
    return redirect("study", study.pk)


def look(study: Study, waiting: WaitingFile, choices: Choices) -> dict[str, Any]:
    seen = pilots.preview_pilot(study, waiting.content, choices)
    rows = zip(*(map(number_text, cells[:SAMPLE_ROWS]) for cells in seen.columns.values()), strict=True)
    sample = Table("The first rows, as they were read", list(seen.columns), list(rows))
    return {"seen": seen, "questions": seen.answers.questions, "counts": seen.counts, "sample": sample}


def save(waiting: WaitingFile, user: User, consent: files.Consent) -> str:
    counts = files.confirm_file(waiting, pilots.import_pilot, user=user, consent=consent)
    return f"Imported {counted(counts['added'], 'row')} from {waiting.name}."
