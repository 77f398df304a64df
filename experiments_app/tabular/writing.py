"""Writing CSV that spreadsheets and survey tools read back unharmed."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

CHUNK_ROWS = 2_000  # about 100 kB: few enough writes to be fast, small enough to stream
FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Chunks of a CSV file. The header is made safe here; pass users' text in the rows through `text_cell`."""
    remaining = iter(rows)
    chunk: list[Sequence[str]] = [[text_cell(name) for name in header]]
    while chunk:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(chunk)
        yield buffer.getvalue()
        chunk = list(islice(remaining, CHUNK_ROWS))


def number_text(value: float) -> str:
    """The shortest digits that read back as this number; blank for NaN."""
    return "" if math.isnan(value) else repr(float(value) + 0.0).removesuffix(".0")


def text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. A negative number stays a number."""
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text
