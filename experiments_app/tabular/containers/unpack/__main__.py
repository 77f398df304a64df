"""Reads a file from standard input. The one argument is JSON: its kind, the limits, and the title of the sheet wanted.

The output is blocks of lines, each ended by an empty line: the titles, then each sheet read, as its notes and its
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
from .cells import plain
from .formats import Formats
from .memory import cap_memory

encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def dataset_lines(data: bytes, limits: dict[str, int]) -> Iterator[str]:
    from .datasets import Dataset  # brings in NumPy, which a workbook does without

    dataset = Dataset(data)
    if len(dataset.names) > limits["columns"]:
        sys.exit("columns")
    if (dataset.meta.number_rows or 0) > limits["rows"]:
        sys.exit("rows")
    yield from (encode([]), "", encode({"title": None, **dataset.notes()}))
    yield from map(encode, dataset.rows())
    yield ""


def workbook_lines(data: bytes, wanted: str | None, limits: dict[str, int]) -> Iterator[str]:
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
            sheet, merges = load(book, title)
            yield encode({"title": title, "merges": merges})
            yield from map(encode, rows(sheet, formats.marks(title) if formats else (), limits))
            del sheet
            yield ""


def load(book: calamine.CalamineWorkbook, title: str) -> tuple[calamine.CalamineSheet, list[tuple[int, int, int]]]:
    """The sheet; and the column from 0, and the first and last rows from 1, of each cell that is merged downwards."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(title, load_merged_cells=False), []
    ranges = sheet.merged_cell_ranges
    return sheet, [(column, first + 1, last + 1) for (first, column), (last, _) in ranges if last > first]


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
        data = sys.stdin.buffer.read()
        lines = dataset_lines(data, request) if request["dataset"] else workbook_lines(data, request["sheet"], request)
        for line in lines:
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
