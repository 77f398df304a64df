"""What should we roll out, and how sure are we?"""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from experiments_app import downloads, queries
from experiments_app.models import Study

from .findings import Findings
from .study_views import Request, study_view
from .wording import describe_design


@study_view("GET")
def show(request: Request, study: Study) -> HttpResponse:
    latest = queries.decisions(study).last()
    context = {
        "study": study,
        "findings": Findings(study, latest) if latest else None,
        "facts": describe_design(study.design),
    }
    return render(request, "study/report.html", context)


@study_view("GET")
def data(request: Request, study: Study) -> StreamingHttpResponse:
    return downloads.data_csv(study)
