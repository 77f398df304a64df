"""Writing CSV and workbooks that spreadsheets and survey tools read back unharmed."""

import csv
import io
import math
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import xlsxwriter
from numpy.typing import NDArray

CHUNK_ROWS = 2_000  # about 100 kB: few enough writes to be fast, small enough to stream
EXCEL_ROWS = 2**20
WIDTHS = (8, 50)  # characters: the narrowest and the widest column
MARGIN = 4  # characters: room for a heading's filter button
TIP_LENGTH = 255  # characters: Excel's limit
FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")

Rows = Iterable[Sequence[str | float | None]]


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Chunks of a CSV file. The header is made safe here; pass users' text in the rows through `text_cell`."""
    heading: list[Sequence[str]] = [list(map(text_cell, header))]
    for chunk in chain([heading], in_chunks(rows)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(chunk)
        yield buffer.getvalue()


def in_chunks(rows: Iterable[Sequence[str]]) -> Iterator[list[Sequence[str]]]:
    remaining = iter(rows)
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        yield chunk


def number_text(value: float) -> str:
    """The shortest digits that read back as this number; blank for NaN."""
    return "" if math.isnan(value) else repr(float(value) + 0.0).removesuffix(".0")


def number_texts(numbers: NDArray[np.float64]) -> NDArray[np.object_]:
    """The `number_text` of each, worked out once for each distinct number."""
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array(list(map(number_text, distinct.tolist())), dtype=object)[which]


def text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. A negative number stays a number."""
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text


def workbook(sheets: Mapping[str, tuple[Sequence[str], Rows]], tips: Mapping[str, str] | None = None) -> IO[bytes]:
    """An xlsx file, rewound, with a header and rows under each title. Closing it deletes it.

    `tips` has, by heading, what Excel shows beside the selected cell of a column.
    """
    file = tempfile.TemporaryFile()  # noqa: SIM115
    # XlsxWriter keeps the rows in files of its own, and leaves them behind if it is interrupted.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        for title, (header, rows) in sheets.items():
            _finish_sheet(*_write_sheet(book, title, header, rows), header, tips or {})
    file.seek(0)
    return file


def _write_sheet(book: Any, title: str, header: Sequence[str], rows: Rows) -> tuple[Any, int]:
    """The worksheet, and the number of its last row."""
    sheet, bold, remaining = book.add_worksheet(title), book.add_format({"bold": True}), iter(rows)
    first = list(islice(remaining, CHUNK_ROWS))
    for at, cells in enumerate(zip(header, *first, strict=True)):
        longest = max(len(str(cell)) for cell in cells)
        sheet.set_column(at, at, min(max(longest + MARGIN, WIDTHS[0]), WIDTHS[1]))
        sheet.write_string(0, at, header[at], bold)
    row = 0
    for row, values in enumerate(chain(first, remaining), 1):
        if row == EXCEL_ROWS:
            raise ValueError(f"A worksheet holds at most {EXCEL_ROWS:,} rows.")
        for at, value in enumerate(values):
            if isinstance(value, str):
                if value:
                    sheet.write_string(row, at, value)
            elif value is not None and math.isfinite(value):
                sheet.write_number(row, at, value)
    return sheet, row


def _finish_sheet(sheet: Any, last: int, header: Sequence[str], tips: Mapping[str, str]) -> None:
    """Ready to sort, print and type into."""
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, last, len(header) - 1)
    sheet.repeat_rows(0)
    sheet.fit_to_pages(1, 0)
    sheet.hide_gridlines(0)
    sheet.ignore_errors({"number_stored_as_text": f"A1:XFD{EXCEL_ROWS}"})  # ids are text, even those of digits
    for at, heading in enumerate(header):
        # XlsxWriter escapes what XML cannot hold in a cell, but not in a tip.
        if tip := "".join(filter(str.isprintable, " ".join(tips.get(heading, "").split()))):
            sheet.data_validation(0, at, last, at, {"validate": "any", "input_message": tip[:TIP_LENGTH]})
