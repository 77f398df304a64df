"""What should we roll out, and how sure are we?"""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from experiments_app import downloads, queries
from experiments_app.models import Study

from .design_wording import describe_study
from .findings import Findings
from .study_views import Request, study_view


@study_view("GET")
def show(request: Request, study: Study) -> HttpResponse:
    versions = list(queries.report_versions(study))
    latest = queries.decisions(study).last()
    shown = next((each for at, each in enumerate(versions, 1) if str(at) == request.GET.get("version")), latest)
    context = {
        "study": study,
        "findings": Findings(shown) if shown else None,
        "facts": describe_study(study),
        "versions": [Findings(each) for each in versions] if versions != [latest] else [],
        "superseded": shown != latest,
    }
    return render(request, "study/report.html", context)


@study_view("GET")
def data(request: Request, study: Study) -> StreamingHttpResponse:
    return downloads.data_csv(study)
