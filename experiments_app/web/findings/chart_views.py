"""A decision's charts, on a page or as files, and their numbers as tables."""

import gzip
import io

from csp.constants import NONE, UNSAFE_INLINE
from csp.decorators import csp
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.cache import patch_cache_control
from django.views.decorators.http import conditional_page

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.models import Decision, Study
from experiments_app.web.study_views import Request, study_view

from . import drawings
from .stored import remembered

# A chart has inline styles and embedded pictures, and may do nothing else.
CHART_POLICY = {"default-src": [NONE], "style-src": [UNSAFE_INLINE], "img-src": ["data:"], "frame-ancestors": [NONE]}
FORMATS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


@csp(CHART_POLICY)
@study_view(Ability.READ, "GET")
@conditional_page
def chart(request: Request, study: Study, decision_id: int, kind: str) -> HttpResponse:
    """A browser must ask before it reuses its copy: once a backup is restored, a new decision can get an old number."""
    narrow = "narrow" in request.GET

    def compress() -> bytes:
        return gzip.compress(drawings.drawn(_decision(study, decision_id), kind, narrow=narrow), mtime=0)

    compressed = remembered(study, decision_id, f"{kind}.svg/{narrow}", compress)
    response = HttpResponse(compressed, FORMATS["svg"], headers={"Vary": "Accept-Encoding"})
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        response["Content-Encoding"] = "gzip"
    else:
        response.content = gzip.decompress(compressed)
    patch_cache_control(response, private=True, no_cache=True)
    return response


@csp(CHART_POLICY)
@study_view(Ability.READ, "GET")
def download(request: Request, study: Study, decision_id: int, kind: str, format: str) -> FileResponse:
    if format not in FORMATS:
        raise Http404
    file = io.BytesIO(drawings.drawn(_decision(study, decision_id), kind, format))
    name = downloads.file_name(study, f"{kind}.{format}")
    return FileResponse(file, as_attachment=True, filename=name, content_type=FORMATS[format])


@study_view(Ability.READ, "GET")
def numbers(request: Request, study: Study, decision_id: int, kind: str) -> HttpResponse:
    decision = _decision(study, decision_id)
    tables = drawings.numbers(decision, kind, whole="whole" in request.GET)
    return render(request, "study/numbers.html", {"study": study, "decision": decision, "tables": tables})


def _decision(study: Study, decision_id: int) -> Decision:
    """Live or not: an earlier version of the report keeps its charts."""
    return get_object_or_404(study.decisions.defer("state", "picture", "details"), pk=decision_id)
