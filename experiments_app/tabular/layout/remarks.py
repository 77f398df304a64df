"""Telling totals and footnotes from the researcher's own ids, which can be any words: Total Farm, Sum, Mary Ann."""

import re
from collections import deque
from collections.abc import Mapping, Sequence

from experiments_app.tabular.contents.cells import is_answer
from experiments_app.tabular.contents.ids import id_key
from experiments_app.tabular.findings import Question, quoted

_WORDS = r"(?:(?:grand |sub-? ?)?totals?|sum|mean|average|summe|gesamt|totaal|totale|suma)"
SUMMARY = re.compile(rf"{_WORDS}\s*(?:$|[:(]|\s\D)", re.IGNORECASE)
BARE_SUMMARY = re.compile(rf"{_WORDS}\s*(?:$|[:(])", re.IGNORECASE)
NOTE = re.compile(r"[#*]+\s*[^\W\d]+\s|(?:notes?|sources?|nb)\s*:|[-=_*`~]{3,}$", re.IGNORECASE)
CODE = re.compile(r"\S*\d\S*")
FOOT = 5  # rows at the end of a table, where totals and footnotes are expected
ASKED = 20  # questions at a time


class Remarks:
    """Is shown each row with an id, and then says which are no units."""

    def __init__(self) -> None:
        self._doubtful: dict[int, list[str]] = {}  # position among the ids -> cells
        self._last: deque[tuple[int, list[str]]] = deque(maxlen=FOOT)

    def see(self, at: int, key: str, cells: list[str]) -> None:
        self._last.append((at, cells))
        if SUMMARY.match(key) or NOTE.match(key):
            self._doubtful[at] = cells

    def judge(
        self, ids: Sequence[str], rows: Sequence[int], id_at: int, width: int, settled: Mapping[str, str]
    ) -> tuple[dict[int, str], list[Question]]:
        """Why each position is set aside. Only the foot of a table whose other ids are codes goes without asking."""
        beside = {
            at: [text for column, cell in enumerate(cells) if column != id_at and (text := cell.strip())]
            for at, cells in (self._doubtful | dict(self._last)).items()
        }
        foot = len(ids)
        while foot - 1 in beside and foot > 1 and _could_be_remark(ids[foot - 1], beside[foot - 1]):
            foot -= 1
        coded = foot < len(ids) and all(map(CODE.fullmatch, ids[:foot]))
        aside: dict[int, str] = {}
        questions: dict[str, Question] = {}
        for at in sorted(beside):
            key, last = ids[at], at >= foot
            apart = last and rows[at] - rows[foot - 1] > at - foot + 1  # an empty row lies between
            wordless = all(map(is_answer, beside[at]))
            if BARE_SUMMARY.match(key):
                reason, doubt, sure = "totals rows", wordless or at == len(ids) - 1, wordless
            elif SUMMARY.match(key):
                reason, doubt, sure = "totals rows", wordless and (last or len(beside[at]) + 1 < width), apart
            else:
                noted = bool(NOTE.match(key)) and not beside[at]
                reason, doubt, sure = "notes", noted or apart or (last and coded), noted
            meaning = settled.get(id_key(key))
            if doubt and (meaning == "remark" or (meaning is None and sure and last and coded)):
                aside[at] = reason
            elif doubt and meaning is None:
                questions.setdefault(id_key(key), _ask(key, rows[at]))
        return aside, list(questions.values())[:ASKED]


def _could_be_remark(key: str, beside: list[str]) -> bool:
    return all(map(is_answer, beside)) if SUMMARY.match(key) else not beside and (" " in key or bool(NOTE.match(key)))


def _ask(key: str, row: int) -> Question:
    options = [("remark", "A total or a note: leave the row out"), ("real", "An id: keep the row")]
    return Question(f"ids.{id_key(key)}", f"Row {row}: is {quoted(key)} an id, or a total or a note?", options)
