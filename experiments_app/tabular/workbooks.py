"""A workbook's sheets as sources. Another process reads them, because a small file can exhaust calamine's memory."""

import io
import json
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .cells import Exact
from .findings import UnreadableFile
from .source import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, SAVE_AS_CSV

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # xlsx and ods; xls, and any workbook with a password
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

_decode = json.JSONDecoder(
    parse_int=str, parse_float=Exact, parse_constant=str, object_hook=lambda cell: Exact(cell["number"])
).decode


@dataclass(frozen=True)
class Worksheet:
    lines: bytes  # a JSON list for each row
    point_is_decimal = False  # a number kept as text could have been typed anywhere

    @property
    def most_rows(self) -> int:
        return self.lines.count(b"\n") + 1

    def records(self) -> Iterator[list[str]]:
        return (_decode(line.decode()) for line in io.BytesIO(self.lines))


def open_workbook(data: bytes, title: str | None) -> tuple[list[str], dict[str, Worksheet] | None]:
    """The titles of the visible sheets, and the sheet with this title or else all of them.

    There are None if one of several is past a limit, since another may be the one that is wanted.
    """
    done = _unpack(data, title)
    *blocks, _ = done.stdout.split(b"\n\n")
    titles = json.loads(blocks[0]) if blocks else []
    if not done.returncode:
        parts = (block.partition(b"\n") for block in blocks[1:])
        return titles, {json.loads(name): Worksheet(lines) for name, _, lines in parts}
    if title is None and len(titles) > 1:
        return titles, None
    complaint = done.stderr.decode(errors="replace").strip()
    cause = "memory" if OUT_OF_MEMORY.search(complaint) else complaint.rpartition("\n")[2]
    raise UnreadableFile(CAUSES.get(cause, DAMAGED))


def _unpack(data: bytes, title: str | None) -> subprocess.CompletedProcess[bytes]:
    request = {"sheet": title, "bytes": MAX_BYTES, "rows": MAX_ROWS, "columns": MAX_COLUMNS, "memory": MAX_MEMORY}
    command = [sys.executable, "-m", "unpack", json.dumps(request)]
    try:
        with READERS:
            return subprocess.run(
                command, input=data, cwd=Path(__file__).parent, capture_output=True, timeout=MAX_SECONDS, check=False
            )
    except subprocess.TimeoutExpired:
        raise UnreadableFile(f"The workbook took more than {MAX_SECONDS} seconds to read. {SAVE_AS_CSV}") from None
