"""Applying a tool's profile to the rows: what is no answer, and which responses do not count."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from experiments_app.tabular.contents.cells import NO_ANSWER
from experiments_app.tabular.findings import Question

from .header import Header
from .tools import FORM_UNFINISHED, UNFINISHED, Rule, Tool

OTHER_FORMS = "rows of other forms"
OPTIONS = [("use", "Use their answers"), ("skip", "Leave them out")]


class Screen:
    """`whole` is for rosters and pilots, where a row counts with all its columns or not at all."""

    def __init__(
        self, header: Header, id_column: str | None, labels: Sequence[str], choice: str | None, whole: bool
    ) -> None:
        self.header, self.choice, self.whole = header, choice, whole
        self.tool = header.tool or Tool("", ())
        self.id_at = header.labels[id_column] if id_column else None
        self.used = [header.labels[label] for label in labels]
        self.set_aside: Counter[str] = Counter()
        self.unfinished, self.first_unfinished = 0, 0  # of those with an answer that would be used
        names = [cell.strip().lower() for cell in header.cells]
        # If finishing is itself the outcome, the unfinished rows are its zeros.
        self.rules = [(at, rule) for at, rule in _rules(header) if at not in self.used or not rule.marks_unfinished]
        self.link_at, self.inherited = _inherited(header)
        ends = [at for at, name in enumerate(names) if re.fullmatch(self.tool.form_status or "(?!)", name)]
        self.first_form = ends[0] if ends else None
        self.forms: dict[int, list[int]] = {}  # the column of a form's status -> its columns in use
        for at in self.used or [self.id_at or 0]:
            if (end := next((end for end in ends if end >= at), at)) != at:
                self.forms.setdefault(end, []).append(at)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that count, with their numbers."""
        rows = enumerate(self.header.body(), self.header.row + 1)
        screened = self.rules or self.inherited or self.first_form is not None or self.tool.missing
        return self._screened(rows) if screened else rows

    @property
    def questions(self) -> list[Question]:
        if self.choice or not self.unfinished:
            return []
        where = f"Row {self.first_unfinished}" + (f" and {self.unfinished - 1:,} more" if self.unfinished > 1 else "")
        message = f"{where}: {self.tool.name} marks the response as unfinished, but it has answers. Should they count?"
        return [Question("unfinished", message, OPTIONS)]

    def _screened(self, rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
        width, missing, ids = len(self.header.cells), self.tool.missing, self._ids_by_record()
        read = self.used if self.id_at is None else [self.id_at, *self.used]
        for row, cells in rows:
            if any(cells):
                cells += [""] * (width - len(cells))
                for at in read if missing else ():
                    if cells[at].strip().lower() in missing:
                        cells[at] = ""
                if ids and self.id_at and not cells[self.id_at]:
                    cells[self.id_at] = ids.get(cells[0], "")
                if reason := self._reason(row, cells):
                    self.set_aside[reason] += 1
                    continue
            yield row, cells

    def _ids_by_record(self) -> dict[str, str]:
        """An id that is a field of one form is on only one of its record's rows. Blank if the record has two."""
        ids: dict[str, str] = {}
        if self.first_form is not None and self.id_at and any(map(self.header.system_column, self.tool.row_keys)):
            for cells in self.header.body(quietly=True):
                if cells[self.id_at :] and cells[0] and (key := cells[self.id_at].strip()):
                    ids[cells[0]] = key if ids.get(cells[0], key) == key else ""
        return ids

    def _reason(self, row: int, cells: list[str]) -> str | None:
        # ODK adds the path to the response's key in a repeat inside a repeat.
        inherited = self.inherited and self.inherited.get(cells[self.link_at].partition("/")[0])
        if reason := inherited or _ruled_out(self.rules, cells):
            return None if reason == UNFINISHED and self._counts(row, cells, self.used) else reason
        return self._by_form(row, cells) if self.forms else None

    def _by_form(self, row: int, cells: list[str]) -> str | None:
        statuses = {end: cells[end].strip().lower() for end in self.forms}
        if not any(statuses.values()) and not self._answered(cells, [at for at in self.used if at != self.id_at]):
            return UNFINISHED if cells[self.first_form or 0].strip().lower() in FORM_UNFINISHED else OTHER_FORMS
        doubtful = [at for end, status in statuses.items() if status in FORM_UNFINISHED for at in self.forms[end]]
        if not doubtful or self._counts(row, cells, doubtful):
            return None
        answered = self._answered(cells, doubtful)
        for at in doubtful:
            cells[at] = ""
        if self.whole or not self._answered(cells, self.used):
            return UNFINISHED
        if answered:
            self.set_aside["unfinished forms"] += 1
        return None

    def _counts(self, row: int, cells: list[str], columns: list[int]) -> bool:
        """Whether this unfinished response is used. In a roster, an id alone is something to use."""
        if self.id_at is not None and not cells[self.id_at].strip():
            return False
        if not (self.whole and self.id_at is not None) and not self._answered(cells, columns):
            return False
        self.unfinished += 1
        self.first_unfinished = self.first_unfinished or row
        return self.choice == "use"

    @staticmethod
    def _answered(cells: list[str], columns: list[int]) -> bool:
        return any(cells[at].strip().lower() not in NO_ANSWER for at in columns)


def _rules(header: Header) -> list[tuple[int, Rule]]:
    """Those of its tool's rules whose column the table has, each with the column's position."""
    rules = header.tool.rules if header.tool else ()
    return [(at, rule) for rule in rules if (at := header.system_column(rule.column)) is not None]


def _ruled_out(rules: list[tuple[int, Rule]], cells: list[str]) -> str | None:
    for at, rule in rules:
        if reason := rule.reasons.get(cells[at].strip().lower(), rule.otherwise):
            return reason
    return None


def _inherited(header: Header) -> tuple[int, dict[str, str]]:
    """Where a repeat names its response, and why each response that the main table rules out does not count."""
    if not (header.main and header.tool and header.tool.link):
        return 0, {}
    own, theirs = header.system_column(header.tool.link[0]), header.main.system_column(header.tool.link[1])
    if own is None or theirs is None:
        return 0, {}
    rules, blank = _rules(header.main), [""] * len(header.main.cells)
    rows = (cells + blank[len(cells) :] for cells in header.main.body(quietly=True))
    return own, {cells[theirs]: reason for cells in rows if (reason := _ruled_out(rules, cells))}
