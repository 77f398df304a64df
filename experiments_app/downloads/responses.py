"""A table as a named download."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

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
    lines = csv_lines(header, rows)
    return text_response(file_name(study, ending), chain(["\ufeff" * accented + next(lines)], lines))


def text_response(name: str, lines: Iterable[str]) -> StreamingHttpResponse:
    """Streamed. If `lines` raises midway, the server drops the connection, and the client reports a broken transfer."""
    remaining = iter(lines)
    opening = list(islice(remaining, 2))  # the header and the first rows: an outage up to here gets its own page
    kind = "tab-separated-values" if name.endswith(".tab") else "csv"
    return StreamingHttpResponse(
        chain(opening, remaining),
        content_type=f"text/{kind}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )
