"""The rows under a header: their ids, and the text of the columns in use."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from .cells import is_answer
from .findings import Problem, quoted
from .header import Header, check_width, fold
from .ids import plain_id

SUMMARY = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|mean|average|summe|gesamt|totaal|totale|suma)\s*(?:$|[:(]|\s\D)", re.IGNORECASE
)


@dataclass(frozen=True)
class Column:
    """Row i holds `texts[index[i]]`, so that each distinct text is stored and parsed once."""

    label: str
    texts: list[str]
    index: NDArray[np.intc]

    def filled(self) -> NDArray[np.bool_]:
        return np.fromiter(map(bool, map(str.strip, self.texts)), bool, len(self.texts))[self.index]

    def stripped(self) -> list[str]:
        texts = [text.strip() for text in self.texts]
        return [texts[at] for at in self.index.tolist()]

    def take(self, keep: NDArray[np.bool_]) -> "Column":
        used, index = np.unique(self.index[keep], return_inverse=True)
        return Column(self.label, [self.texts[at] for at in used.tolist()], index.astype(np.intc))


@dataclass(frozen=True)
class Table:
    ids: list[str]
    rows: NDArray[np.int64]
    columns: list[Column]
    problems: list[Problem]
    set_aside: Counter[str]

    def take(self, keep: NDArray[np.bool_]) -> "Table":
        if keep.all():
            return self
        columns = [column.take(keep) for column in self.columns]
        return Table(list(compress(self.ids, keep.tolist())), self.rows[keep], columns, self.problems, self.set_aside)


def read_table(header: Header, id_column: str | None, labels: Sequence[str]) -> Table:
    """One pass over the file, keeping only the ids and the columns with these labels."""
    id_at, width = header.labels[id_column or labels[0]], len(header.cells)
    id_heading = header.cells[id_at].strip().lower()
    kept: list[tuple[int, dict[str, int], array[int]]] = [(header.labels[label], {}, array("i")) for label in labels]
    ids, rows, widths = [], array("q"), array("i")
    problems: list[Problem] = []
    set_aside: Counter[str] = Counter()
    for row, cells in enumerate(header.body(), header.row + 1):
        length = len(cells)
        key = cells[id_at].strip() if id_at < length else ""
        if not key or length > width or key.lower() == id_heading or SUMMARY.match(key):
            verdict = _judge(header, id_column, labels, row, cells)
            if isinstance(verdict, Problem):
                problems.append(verdict)
                continue
            if verdict:
                set_aside[verdict] += 1
                continue
        ids.append(plain_id(key) if id_column else "")
        rows.append(row)
        widths.append(length)
        for at, distinct, index in kept:
            index.append(distinct.setdefault(cells[at] if at < length else "", len(distinct)))
    columns = [Column(label, list(texts), np.asarray(at)) for label, (_, texts, at) in zip(labels, kept, strict=True)]
    table = Table(ids, np.asarray(rows), columns, problems, set_aside)
    return _without_notes(_without_shifted(table, np.asarray(widths), width))


def _judge(
    header: Header, id_column: str | None, labels: Sequence[str], row: int, cells: list[str]
) -> Problem | str | None:
    """What is wrong with an unusual row, or why it is set aside, or None if it is a row like any other."""
    check_width(row, cells)
    first = next(filter(None, map(str.strip, cells)), "")
    if not first:
        return "empty rows"
    positions = [header.labels[label] for label in (id_column or labels[0], *labels)]
    key, *values = texts = [cells[at].strip() if at < len(cells) else "" for at in positions]
    if SUMMARY.match(key or first):
        return "totals rows"
    if key and fold(key) == fold(header.cells[positions[0]]):
        if all(fold(text) == fold(header.cells[at]) for text, at in zip(texts, positions, strict=True)):
            return "repeated headers"
        return Problem(row, None, "header", f"Row {row} starts a table with other columns. Give it a file of its own.")
    if any(map(str.strip, cells[len(header.cells) :])):
        return _too_long(row, len(cells), len(header.cells))
    if key or not id_column:
        return None
    if not any(values):
        return "rows with no id and no result"
    if row == header.row + 1 and not any(is_answer(value) for value in values):
        return "rows of units under the header"
    value = quoted(next(filter(None, values)))
    return Problem(
        row, id_column, "no_id", f"Row {row}: {value} has no id beside it. Fill in {id_column}, or delete the row."
    )


def _too_long(row: int, length: int, width: int) -> Problem:
    return Problem(
        row,
        None,
        "too_long",
        f"Row {row} has {length} cells and the header has {width}, so its values may be in the wrong columns. "
        "Put quotation marks around any cell that holds the separator, or name every column.",
    )


def _without_shifted(table: Table, widths: NDArray[np.intc], width: int) -> Table:
    """Spare empty cells are harmless on every row. On only some, they may have been pushed there by an unquoted 1,5."""
    if not widths.size:
        return table
    shifted = widths > max(width, widths.min())
    for row, length in zip(table.rows[shifted].tolist(), widths[shifted].tolist(), strict=True):
        table.problems.append(_too_long(row, length, width))
    return table.take(~shifted)


def _without_notes(table: Table) -> Table:
    """Set aside remarks in the id column, such as a footnote: words with no value beside them, unlike the real ids."""
    worded = np.fromiter((" " in key or key[:1] == "#" for key in table.ids), bool, len(table.ids))
    if not worded.any() or worded.all() or not table.columns:
        return table
    if any(column.filled()[worded].any() for column in table.columns):
        return table
    table.set_aside["notes"] += int(worded.sum())
    return table.take(~worded)
