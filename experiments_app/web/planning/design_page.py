"""What do I vary, measure and aim for, and with how many people?"""

import json

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.engine import Design, DesignError
from experiments_app.engine.examples import EXAMPLES
from experiments_app.models import Batch, Study
from experiments_app.prose.designs import describe_design
from experiments_app.reads import queries
from experiments_app.services.keeping import bundles
from experiments_app.services.planning import drafts
from experiments_app.services.team.limits import UPLOADS
from experiments_app.web.limits import limited
from experiments_app.web.study_views import Request, refusals_on, study_view

from .design_entries import BLANK, Entries, to_entries
from .design_form import ROW_LIMITS, DesignForm
from .design_wording import describe_study, describe_versions

LARGEST_DESIGN = 2**20  # bytes; the largest valid design is a fifth of this
ZIP_START = b"PK"  # no JSON document begins so


def new(request: Request) -> HttpResponse:
    example = EXAMPLES.get(request.GET.get("example", ""))
    form = form_for(request, to_entries(Design.from_dict(example.document)) if example else BLANK)
    if form.is_valid():
        return redirect("study", drafts.create_study(user=request.user, design=form.design).pk)
    return render(request, "planning/design/edit.html", {"form": form, "examples": EXAMPLES})


@study_view(Ability.STEER, "GET", "POST")
def edit(request: Request, study: Study) -> HttpResponse:
    if study.status != Study.Status.DRAFT and request.method == "GET":
        return redirect("study-design", study.pk)
    form = form_for(request, to_entries(study.design))
    if form.is_valid():
        with refusals_on(form):
            drafts.edit_draft(study=study, user=request.user, design=form.design)
            return redirect("study", study.pk)
    return render(request, "planning/design/edit.html", {"form": form, "study": study})


@require_POST
def preview(request: Request) -> HttpResponse:
    form = DesignForm(request.POST.dict(), bound=True)
    facts = describe_design(form.design) if form.is_valid() else None
    return render(request, "planning/design/preview.html", {"form": form, "facts": facts})


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    versions = describe_versions(study)
    context = {"study": study, "facts": describe_study(study), "versions": versions[::-1], "launched": versions[0][0]}
    if (unused := unused_sheet(study)) and unused.planned_by and unused.planned_by.protocol_id != study.protocol.pk:
        context["unused"] = unused
    return render(request, "planning/design/show.html", context)


def unused_sheet(study: Study) -> Batch | None:
    """The open batch, if it has no results and so may not have reached the field."""
    return queries.batches(study).filter(status=Batch.Status.OPEN, answered=0).first()


@study_view(Ability.READ, "GET")
def export(request: Request, study: Study) -> HttpResponse:
    response = JsonResponse(study.design.to_dict(), json_dumps_params={"indent": 2, "ensure_ascii": False})
    response["Content-Disposition"] = content_disposition_header(True, downloads.file_name(study, "design.json")) or ""
    return response


class ImportForm(forms.Form):
    file = forms.FileField(label="Design or bundle", widget=forms.FileInput({"accept": ".json,.zip"}))

    def clean_file(self) -> Design | UploadedFile:
        file = self.cleaned_data["file"]
        zipped = file.read(len(ZIP_START)) == ZIP_START
        file.seek(0)
        if zipped:
            return file
        if file.size > LARGEST_DESIGN:
            raise forms.ValidationError("This file is over 1 MB, which is too large to be a design.")
        try:
            return Design.from_dict(json.loads(file.read()))
        except DesignError as error:
            raise forms.ValidationError(str(error).splitlines()) from None
        except json.JSONDecodeError as error:
            raise forms.ValidationError(f"This is not JSON: see line {error.lineno}, column {error.colno}.") from None
        except (ValueError, RecursionError):
            raise forms.ValidationError("This is not a design saved as JSON text.") from None


@limited(UPLOADS)
def import_design(request: Request) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        found = form.cleaned_data["file"]
        if isinstance(found, Design):
            return redirect("study", drafts.create_study(user=request.user, design=found).pk)
        with refusals_on(form):
            study = bundles.import_bundle(user=request.user, file=found)
            messages.success(request, "The study was restored from its bundle.")
            return redirect("study", study.pk)
    return render(request, "planning/design/import.html", {"form": form})


@study_view(Ability.READ, "POST")
def copy(request: Request, study: Study) -> HttpResponse:
    draft = drafts.copy_study(study=study, user=request.user)
    messages.success(request, "This is the copy. It has the design, and none of the results.")
    return redirect("study", draft.pk)


def form_for(request: Request, start: Entries) -> DesignForm:
    """Bound only if the user asked to save: adding or removing a row checks nothing."""
    if request.method != "POST":
        return DesignForm(start)
    form = DesignForm(request.POST.dict(), bound=True)
    if request.POST.get("add") in ROW_LIMITS:
        return form.with_row(request.POST["add"])
    return form.without_row(request.POST["remove"]) if "remove" in request.POST else form
