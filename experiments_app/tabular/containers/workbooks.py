"""Workbooks, Stata and SPSS files as sources. Another process reads them: a small one can exhaust memory or crash."""

import io
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from experiments_app.tabular.contents.cells import Exact
from experiments_app.tabular.findings import UnreadableFile

from .source import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, SAVE_AS_CSV, Notes

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls, and any workbook with a password
DATASET = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01|\$FL[23]")  # Stata 13 on, earlier Stata, SPSS
MAX_SECONDS = 60
MAX_MEMORY = 2**30  # an xlsx of numbers takes about three times its unzipped size
READERS = threading.BoundedSemaphore(2)  # at once, so that a server's threads do not multiply MAX_MEMORY

STRAY = "If there are stray cells far from the table (Ctrl+End finds the last), delete them. Otherwise save it as CSV."
CAUSES = {
    "bytes": f"The workbook is larger than {MAX_BYTES // 2**20} MB once unzipped. {SAVE_AS_CSV}",
    "rows": f"The worksheet has more than {MAX_ROWS:,} rows. Split it into several files.",
    "columns": f"The worksheet has more than {MAX_COLUMNS:,} columns. {STRAY}",
    "memory": f"The workbook needs more than {MAX_MEMORY // 2**30} GB of memory to read. {STRAY}",
    "password": "The workbook is protected by a password. Save a copy without one.",
}
OUT_OF_MEMORY = re.compile("memory allocation of|Cell limit exceeded")  # in the words of Rust and of calamine
DAMAGED = f"The file is a damaged workbook, or is an archive or document of another kind. {SAVE_AS_CSV}"
DATASET_CAUSES = {
    "bytes": f"The file's table is larger than {MAX_BYTES // 2**20} MB as text. Leave out unused variables.",
    "rows": f"The file has more than {MAX_ROWS:,} rows. Split it into several files.",
    "columns": f"The file has more than {MAX_COLUMNS:,} columns. Leave out those that are not used.",
    "memory": f"The file needs more than {MAX_MEMORY // 2**30} GB of memory to read. {SAVE_AS_CSV}",
}
DAMAGED_DATASET = f"The file is a Stata or SPSS file that is damaged or cannot be read. {SAVE_AS_CSV}"

_decode = json.JSONDecoder(
    parse_int=str, parse_float=Exact, parse_constant=str, object_hook=lambda cell: Exact(cell["number"])
).decode


@dataclass(frozen=True)
class Worksheet:
    lines: bytes  # a JSON list for each row
    notes: Notes
    point_is_decimal = False  # a number kept as text could have been typed anywhere

    @property
    def most_rows(self) -> int:
        return self.lines.count(b"\n") + 1

    def records(self) -> Iterator[list[str]]:
        return (_decode(line.decode()) for line in io.BytesIO(self.lines))


def open_workbook(data: bytes, title: str | None) -> tuple[list[str], dict[str | None, Worksheet] | None]:
    """The titles of the visible sheets, and the sheet with this title or else all of them. A dataset has no title.

    There are None if one of several is past a limit, since another may be the one that is wanted.
    """
    dataset = bool(DATASET.match(data))
    done = _unpack(data, title, dataset)
    *blocks, _ = done.stdout.split(b"\n\n")
    titles = json.loads(blocks[0]) if blocks else []
    if not done.returncode:
        return titles, dict(map(_worksheet, blocks[1:]))
    if title is None and len(titles) > 1:
        return titles, None
    complaint = done.stderr.decode(errors="replace").strip()
    cause = "memory" if OUT_OF_MEMORY.search(complaint) else complaint.rpartition("\n")[2]
    raise UnreadableFile(DATASET_CAUSES.get(cause, DAMAGED_DATASET) if dataset else CAUSES.get(cause, DAMAGED))


def _worksheet(block: bytes) -> tuple[str | None, Worksheet]:
    first, _, lines = block.partition(b"\n")
    about = json.loads(first)
    notes = Notes(about.get("captions", ()), dict(about.get("value_labels", ())), about.get("merges", ()))
    return about["title"], Worksheet(lines, notes)


def _unpack(data: bytes, title: str | None, dataset: bool) -> subprocess.CompletedProcess[bytes]:
    request = {"sheet": title, "bytes": MAX_BYTES, "rows": MAX_ROWS, "columns": MAX_COLUMNS, "memory": MAX_MEMORY}
    command = [sys.executable, "-m", "unpack", json.dumps(request | {"dataset": dataset})]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread's buffer would count against the memory cap
    try:
        with READERS:
            return subprocess.run(
                command,
                input=data,
                cwd=Path(__file__).parent,
                env=environment,
                capture_output=True,
                timeout=MAX_SECONDS,
                check=False,
            )
    except subprocess.TimeoutExpired:
        raise UnreadableFile(f"The file took more than {MAX_SECONDS} seconds to read. {SAVE_AS_CSV}") from None
