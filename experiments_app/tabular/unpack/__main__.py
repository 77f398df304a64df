"""Reads a workbook from standard input. The one argument is JSON: the limits, and the title of the sheet wanted.

The output is blocks of lines, each ended by an empty line: the titles, then each sheet read, as its title and its
rows from the first. A failure's last line on standard error is its cause.
"""

import io
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

import python_calamine as calamine

from . import NOT_CALCULATED
from .formats import Formats
from .memory import cap_memory

WHOLE = 1e21  # below this, a whole number is written out in digits
encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def lines(data: bytes, wanted: str | None, limits: dict[str, int]) -> Iterator[str]:
    formats = None
    if data.startswith(b"PK"):
        archive = ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > limits["bytes"]:
            sys.exit("bytes")
        formats = Formats(archive)
    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        and (sheet.visible == calamine.SheetVisibleEnum.Visible or sheet.name == wanted)
    ]
    yield from (encode(titles), "")
    for title in titles:
        if wanted in (None, title):
            yield encode(title)
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            yield from map(encode, rows(sheet, formats.marks(title) if formats else (), limits))
            del sheet
            yield ""


def rows(
    sheet: calamine.CalamineSheet, marks: Iterable[tuple[int, int, str]], limits: dict[str, int]
) -> Iterator[list[Any]]:
    if sheet.start is None or sheet.end is None:
        return
    if sheet.end[1] >= limits["columns"]:
        sys.exit("columns")
    if sheet.height > limits["rows"] + 1:
        sys.exit("rows")
    marked = defaultdict(list)
    for row, column, mark in marks:
        if column <= sheet.end[1]:
            marked[row].append((column, mark))
    table: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    # calamine gives the empty rows above the table, but not the columns to its left.
    margin: list[Any] = [""] * sheet.start[1]
    for row, values in enumerate(table):
        if values.count("") == len(values) and row not in marked:
            yield []
            continue
        cells = margin + [plain(value) for value in values]
        for column, mark in marked.pop(row, ()):
            cells[column] = shown(cells[column], mark)
        yield cells


def plain(value: Any) -> str | float:
    if isinstance(value, str):
        return value.replace("\0", "")
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < WHOLE else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, calamine.CellError):
        return value.value
    return value if isinstance(value, int) else str(value)


def shown(value: str | float, mark: str) -> Any:
    """The cell as its owner sees it."""
    if mark == NOT_CALCULATED:
        return mark
    if isinstance(value, str):
        return value
    if mark == "%":
        return {"number": f"{value * 100:.15g}%"}
    return str(value).zfill(len(mark)) if isinstance(value, int) else value


def main() -> None:
    request = json.loads(sys.argv[1])
    cap_memory(request["memory"])
    written = 0
    try:
        for line in lines(sys.stdin.buffer.read(), request["sheet"], request):
            # One long text, stored once, can stand in any number of cells.
            written += sys.stdout.buffer.write(line.encode() + b"\n")
            if written > request["bytes"]:
                sys.exit("bytes")
            if not line:
                sys.stdout.buffer.flush()
    except calamine.PasswordError:
        sys.exit("password")
    except MemoryError:
        sys.exit("memory")


if __name__ == "__main__":
    main()
