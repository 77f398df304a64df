"""The rows under a header: their ids, and the text of the columns in use."""

from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, filterfalse

import numpy as np
from numpy.typing import NDArray

from experiments_app.tabular.contents.cells import ERRORS, error_complaint, is_answer
from experiments_app.tabular.contents.ids import plain_id
from experiments_app.tabular.findings import Problem, Question, quoted

from .header import Header, check_width, fold
from .remarks import BARE_SUMMARY, SUMMARY, Remarks

BLOCK = 20_000  # rows whose cells are numbered together
MOST_REMEMBERED = 100_000  # texts of a column; one with more hardly repeats itself, and looking doubles its memory


@dataclass(frozen=True)
class Column:
    """Row i holds `texts[index[i]]`, so that a text that many rows share is stored and parsed once."""

    label: str
    texts: list[str]
    index: NDArray[np.intc]

    def filled(self) -> NDArray[np.bool_]:
        return np.fromiter(map(bool, map(str.strip, self.texts)), bool, len(self.texts))[self.index]

    def take(self, keep: NDArray[np.bool_]) -> "Column":
        used, index = np.unique(self.index[keep], return_inverse=True)
        return Column(self.label, [self.texts[at] for at in used.tolist()], index.astype(np.intc))

    def filled_down(self, rows: NDArray[np.int64], merges: Sequence[tuple[int, int]]) -> "Column":
        """With the text of each merged cell, given by its first and last rows, on all of them."""
        if not merges or not rows.size:
            return self
        first, last = np.array(sorted(merges)).T
        merge = np.maximum(np.searchsorted(first, rows, "right") - 1, 0)
        top = np.minimum(np.searchsorted(rows, first[merge]), rows.size - 1)
        inside = (first[merge] <= rows) & (rows <= last[merge]) & (rows[top] == first[merge])
        return replace(self, index=np.where(inside, self.index[top], self.index)).take(np.ones(rows.size, bool))


class _Gatherer:
    """Makes a column of the cells that are put in `waiting`."""

    def __init__(self, label: str) -> None:
        self.waiting: list[str] = []
        self._label, self._index = label, array("i")
        self._texts: list[str] = []
        self._places: dict[str, int] = {}

    def settle(self) -> None:
        if len(self._places) > MOST_REMEMBERED:
            self._places.clear()
        new = list(filterfalse(self._places.__contains__, dict.fromkeys(self.waiting)))
        self._places.update(zip(new, count(len(self._texts))))
        self._texts += new
        self._index.extend(map(self._places.__getitem__, self.waiting))
        self.waiting.clear()

    def column(self) -> Column:
        self.settle()
        return Column(self._label, self._texts, np.asarray(self._index))


@dataclass(frozen=True)
class Table:
    ids: list[str]
    rows: NDArray[np.int64]
    columns: list[Column]
    problems: list[Problem]
    set_aside: Counter[str]
    questions: list[Question]

    def take(self, keep: NDArray[np.bool_]) -> "Table":
        if keep.all():
            return self
        columns = [column.take(keep) for column in self.columns]
        return replace(self, ids=list(compress(self.ids, keep.tolist())), rows=self.rows[keep], columns=columns)


def read_table(
    header: Header,
    body: Iterable[tuple[int, list[str]]],
    id_column: str | None,
    labels: Sequence[str],
    own_ids: Mapping[str, str] | None,
) -> Table:
    """One pass over the file, keeping only the ids and the columns with these labels.

    `own_ids` is given if the ids are the researcher's own, and holds what has been settled about doubtful ones.
    """
    judge = _Judge(header, id_column, labels, own_ids is not None)
    id_at, width = judge.positions[0], len(header.cells)
    id_heading = header.cells[id_at].strip().lower()
    gatherers = [_Gatherer(label) for label in labels]
    kept = [(header.labels[label], each.waiting) for label, each in zip(labels, gatherers, strict=True)]
    ids: list[str] = []
    rows, widths, remarks = array("q"), array("i"), Remarks()
    problems: list[Problem] = []
    set_aside: Counter[str] = Counter()
    for row, cells in body:
        length = len(cells)
        key = cells[id_at].strip() if id_at < length else ""
        if (
            not (key and id_column)
            or length > width
            or key.lower() == id_heading
            or key in ERRORS
            or SUMMARY.match(key)
        ):
            verdict = judge.verdict(row, cells)
            if isinstance(verdict, Problem):
                problems.append(verdict)
                continue
            if verdict:
                set_aside[verdict] += 1
                continue
        if judge.own_ids:
            remarks.see(len(ids), key, cells)
        ids.append(plain_id(key) if id_column else "")
        rows.append(row)
        widths.append(length)
        for at, waiting in kept:
            waiting.append(cells[at] if at < length else "")
        if not len(ids) % BLOCK:
            for each in gatherers:
                each.settle()
    columns = [each.column() for each in gatherers]
    aside, questions = remarks.judge(ids, rows, id_at, len(header.labels), own_ids or {})
    keep = ~np.isin(np.arange(len(ids)), list(aside))
    table = Table(ids, np.asarray(rows), columns, problems, set_aside + Counter(aside.values()), questions)
    table = _without_shifted(table.take(keep), np.asarray(widths)[keep], width)
    return table if judge.own_ids else _without_notes(table)


class _Judge:
    """Looks closely at an unusual row. Where rows have no id, the first column in use stands in for it."""

    def __init__(self, header: Header, id_column: str | None, labels: Sequence[str], own_ids: bool) -> None:
        self.header, self.id_column, self.own_ids = header, id_column, own_ids
        self.positions = [header.labels[label] for label in (id_column, *labels) if label]
        self.headings = [fold(header.cells[at]) for at in self.positions]

    def verdict(self, row: int, cells: list[str]) -> Problem | str | None:
        """What is wrong with the row, or why it is set aside, or None if it is a row like any other."""
        check_width(row, cells)
        first = next(filter(None, map(str.strip, cells)), "")
        if not first:
            return "empty rows"
        texts = [cells[at].strip() if at < len(cells) else "" for at in self.positions]
        key, width = texts[0], len(self.header.cells)
        if self._is_total(first, texts):
            return "totals rows"
        if key and fold(key) == self.headings[0]:
            if [fold(text) for text in texts] == self.headings:
                return "repeated headers"
            message = f"Row {row} starts a table with other columns. Give it a file of its own."
            return Problem(row, None, "header", message)
        if any(map(str.strip, cells[width:])):
            return _too_long(row, len(cells), width)
        if self.id_column and key in ERRORS:
            return Problem(row, self.id_column, "no_id", f"Row {row}: {quoted(key)} {error_complaint(key)}")
        return None if key and self.id_column else self._without_id(row, texts)

    def _is_total(self, first: str, texts: list[str]) -> bool:
        if not self.id_column:  # a whole row may be that of a farm called Total
            return bool(BARE_SUMMARY.match(first) or (SUMMARY.match(first) and (first in texts or not all(texts))))
        if self.own_ids:
            return not texts[0] and bool(BARE_SUMMARY.match(first))
        return bool(SUMMARY.match(texts[0] or first))

    def _without_id(self, row: int, texts: list[str]) -> Problem | str | None:
        filled = list(filter(None, texts))
        if not filled:
            return "rows with no id and no result" if self.id_column else "rows with no values"
        # In a roster, words with no id beside them can be somebody's name; units come in brackets.
        units = (
            all(text[0] in "([" or text == "-" for text in filled) if self.own_ids else not any(map(is_answer, filled))
        )
        if row == self.header.row + 1 and units:
            return "rows of units under the header"
        if not self.id_column:
            return None
        message = f"Row {row}: {quoted(filled[0])} has no id beside it. Fill in {self.id_column}, or delete the row."
        return Problem(row, self.id_column, "no_id", message)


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
    worded = np.fromiter((" " in key or key.startswith(("#", "```", "---")) for key in table.ids), bool, len(table.ids))
    if not worded.any() or worded.all() or not table.columns:
        return table
    if any(column.filled()[worded].any() for column in table.columns):
        return table
    table.set_aside["notes"] += int(worded.sum())
    return table.take(~worded)
