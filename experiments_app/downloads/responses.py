"""A table as a named, streamed download."""

from collections.abc import Iterable, Sequence
from itertools import chain

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from experiments_app.models import Study
from experiments_app.tabular import csv_lines


def file_name(study: Study, ending: str) -> str:
    marker = "simulated-" if study.simulation else ""
    return f"{marker}{slugify(study.name)[:50].strip('-') or 'study'}-{ending}"


def csv_response(
    study: Study, ending: str, header: Sequence[str], rows: Iterable[Sequence[str]]
) -> StreamingHttpResponse:
    # Excel needs a byte-order mark to read anything but ASCII, and some survey tools stumble on one.
    accented = not "".join(header).isascii() or study.roster_files.filter(published=True, ascii=False).exists()
    return text_response(file_name(study, ending), chain(["\ufeff"] * accented, csv_lines(header, rows)))


def text_response(name: str, lines: Iterable[str]) -> StreamingHttpResponse:
    kind = "tab-separated-values" if name.endswith(".tab") else "csv"
    response = StreamingHttpResponse(lines, content_type=f"text/{kind}; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response
