"""A table as a named download."""

import io
from collections.abc import Iterable, Sequence
from itertools import chain
from tempfile import SpooledTemporaryFile

from django.http import FileResponse, StreamingHttpResponse
from django.utils.text import slugify

from experiments_app.models import Study
from experiments_app.tabular import csv_lines

IN_MEMORY_BYTES = 32 * 2**20  # a sheet of a million rows, which can then be fetched with the disk full


class _Spool(SpooledTemporaryFile[bytes]):
    def fileno(self) -> int:
        """Gunicorn asks for it, and to give one would move the file to a disk that may be full."""
        raise io.UnsupportedOperation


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
    """Written out before any of it is sent, and sent with its length: a file cut short must never look whole."""
    file = _Spool(IN_MEMORY_BYTES)
    for text in lines:
        file.write(text.encode())
    file.seek(0)
    kind = "tab-separated-values" if name.endswith(".tab") else "csv"
    return FileResponse(file, as_attachment=True, filename=name, content_type=f"text/{kind}; charset=utf-8")
