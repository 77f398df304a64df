"""Finding the row of column names, below any titles and whatever the delimiter."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from statistics import median_high

from experiments_app.tabular.containers.source import Source
from experiments_app.tabular.findings import UnreadableFile

from .header import Header, check_width, fold
from .recognising import Rows, recognise

SEARCHED_ROWS = 50  # filled rows; titles and notes above a table are far shorter
SEARCHED_LINES = 10_000  # empty rows included
WORDS, CODE, NUMBER = 1, 2, 3  # kinds of cell, such as Ana, P1 and 2.5
DIGIT, LETTER = re.compile(r"\d"), re.compile(r"[^\W\d]")


def find_header(sources: Sequence[Source], names: Iterable[str], narrowest: int) -> Header:
    """The row, in any of the sources, that holds most of these names; failing that, the first that looks like names."""
    keys = {fold(name) for name in names} - {""}
    samples = [(source, *_sample(source)) for source in sources]
    best: tuple[tuple[int, ...], Source, Rows, int] | None = None
    for source, rows, _ in samples:
        for at, rank in enumerate(_ranks(rows[:1] if source.notes.captions else rows, keys, narrowest)):
            if best is None or rank > best[0]:
                best = rank, source, rows, at
    if best and len((header := _header(*best[1:])).labels) >= narrowest:
        return header
    cause = "has no row of column names separated by commas, semicolons or tabs" if best else "is empty"
    raise next((error for _, _, error in samples if error), UnreadableFile(f"The file {cause}."))


def _header(source: Source, rows: Rows, at: int) -> Header:
    """The best row can be any record of a tool's header."""
    for start in range(max(at - 2, 0), at + 1):
        if (header := recognise(source, rows[start:])) and header.row >= rows[at][0]:
            return header
    return Header(source, *rows[at], captions=source.notes.captions)


def _sample(source: Source) -> tuple[list[tuple[int, list[str]]], UnreadableFile | None]:
    """The first filled rows, and what cut them short: often only that this is the wrong delimiter."""
    rows: list[tuple[int, list[str]]] = []
    try:
        for row, cells in enumerate(islice(source.records(), SEARCHED_LINES), 1):
            check_width(row, cells)
            if any(map(str.strip, cells)):
                rows.append((row, cells))
            if len(rows) == SEARCHED_ROWS:
                break
    except UnreadableFile as error:
        return rows, error
    return rows, None


def _ranks(rows: Rows, keys: set[str], narrowest: int) -> Iterable[tuple[int, ...]]:
    """How well each row would do as the header: by the names in it, then by how full it is, then by coming first."""
    usual_width = median_high([sum(map(bool, cells)) for _, cells in rows] or [0])
    # pandas and R leave their first column, of row numbers, without a name.
    numbered = median_high([cells[0].isdecimal() for _, cells in rows] or [False])
    kinds = [list(map(_kind, cells)) for _, cells in rows]
    usual = [median_high([kind for kind in column if kind] or [0]) for column in zip_longest(*kinds)]
    for at, (row, cells) in enumerate(rows):
        named = [cells[0] or "#", *cells[1:]] if numbered and len(cells) > narrowest else cells
        filled = [cell for cell in named if cell.strip()]
        found = len(keys.intersection(map(fold, filled))) if len(filled) >= narrowest else 0
        pairs = [(kind, below) for kind, below in zip(kinds[at], usual, strict=False) if kind and below > WORDS]
        heading = any(kind < below for kind, below in pairs) and all(kind != below for kind, below in pairs)
        below_title = at == 1 and rows[0][0] < row - 1 and not pairs
        # A row like the data is no better a header for being fuller, since a column can lack its name.
        enough = usual_width if heading or below_title else usual_width // 2 + 1
        yield found, min(len(filled), max(enough, 2)), usual_width, -row


def _kind(cell: str) -> int:
    if not cell.strip():
        return 0
    return WORDS if not DIGIT.search(cell) else CODE if LETTER.search(cell) else NUMBER
