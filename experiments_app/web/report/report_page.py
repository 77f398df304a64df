"""What should we roll out, how sure are we, and what do I put in the paper?"""

import io
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.models import Decision, Study
from experiments_app.prose.figures import objective_defined
from experiments_app.prose.methods import REFERENCE
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.running import details
from experiments_app.web.findings.stored import Findings
from experiments_app.web.planning.design_wording import describe_study
from experiments_app.web.study_views import Request, study_view

from .sections import sections


@study_view(Ability.READ, "GET")
def show(request: Request, study: Study) -> HttpResponse:
    return render(request, "report/page.html", _context(request, study))


@study_view(Ability.READ, "GET")
def download(request: Request, study: Study) -> FileResponse:
    """One file that runs no script and fetches nothing."""
    context = _context(request, study)
    if not context.get("sections"):
        raise Http404
    style = Path(str(finders.find("blin/site.css"))).read_text(encoding="utf-8")
    page = render_to_string("report/file.html", context | {"style": style, "standalone": True})
    name, kind = downloads.file_name(study, "report.html"), "text/html; charset=utf-8"
    return FileResponse(io.BytesIO(page.encode()), as_attachment=True, filename=name, content_type=kind)


@study_view(Ability.READ, "POST")
def work_out(request: Request, study: Study) -> HttpResponse:
    if decision := shown_decision(request, study):
        details.request(study=study, decision=decision)
    return _back(request, study)


@study_view(Ability.READ, "GET")
def progress(request: Request, study: Study) -> HttpResponse:
    """Polled while the details are worked out. No content tells htmx to leave the page as it is."""
    decision = shown_decision(request, study)
    return HttpResponse(status=204) if decision and details.state(decision) == "working" else _back(request, study)


@study_view(Ability.READ, "GET")
def data(request: Request, study: Study) -> StreamingHttpResponse:
    return downloads.data_csv(study)


@study_view(Ability.READ, "GET")
def preregistration(request: Request, study: Study) -> FileResponse:
    return downloads.preregistration_text(study)


@study_view(Ability.READ, "GET")
def bundle(request: Request, study: Study) -> FileResponse:
    try:
        return downloads.bundle_zip(study)
    except downloads.KeptChanging as error:
        raise WrongStatus(str(error)) from error


def shown_decision(request: Request, study: Study) -> Decision | None:
    """The version that the address asks for, or else the latest decision."""
    versions = {str(number): each for number, each in enumerate(queries.report_versions(study), 1)}
    return versions.get(request.GET.get("version", "")) or queries.decisions(study).last()


def _back(request: Request, study: Study) -> HttpResponse:
    return redirect(reverse("report", args=[study.pk], query=request.GET))


def _context(request: Request, study: Study) -> dict[str, Any]:
    versions, latest = list(queries.report_versions(study)), queries.decisions(study).last()
    shown = shown_decision(request, study)
    superseded = shown != latest
    context = {
        "study": study,
        "facts": describe_study(study, shown.protocol.design if shown and superseded else None),
        "versions": [Findings(each) for each in versions] if versions != [latest] else [],
        "superseded": superseded,
        "version": versions.index(shown) + 1 if shown and superseded else None,
    }
    if shown is None or not (findings := Findings(shown)).verdict:
        return context
    return context | {
        "findings": findings,
        "details": details.state(shown),
        "sections": sections(findings, until=shown.created_at if superseded else timezone.now()),
        "launched": queries.protocols(study).first(),
        "objective": objective_defined(findings.design),
        "reference": REFERENCE,
    }
