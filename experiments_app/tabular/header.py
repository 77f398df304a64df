"""Finding the row of column names, and the columns that were asked for."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice
from statistics import median_high

from .findings import UnreadableFile
from .progress import tracked
from .source import MAX_COLUMNS, MAX_ROWS, Source

SEARCHED_ROWS = 50  # filled rows; titles and notes above a table are far shorter
SEARCHED_LINES = 10_000  # empty rows included
NAME_LENGTH = 300  # characters compared; question texts differ well before this
LIKENESS = 0.75  # a typo or a plural passes, another word does not


def fold(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    plain = unicodedata.normalize("NFKC", name.strip()[:NAME_LENGTH]).casefold()
    return re.sub(r"[\s_\-.,:;?!*'\"()\[\]\u200b\ufeff]+", "", plain)


@dataclass(frozen=True)
class Header:
    source: Source
    row: int
    cells: list[str]
    sheet: str | None = None  # the worksheet's title

    @cached_property
    def labels(self) -> dict[str, int]:
        """The position of each named column, under a label that tells repeated names apart."""
        names = [" ".join(cell.split()) for cell in self.cells]
        counts = Counter(names)
        return {
            name if counts[name] == 1 else f"{name} (column {_letters(at)})": at
            for at, name in enumerate(names)
            if name
        }

    def body(self) -> Iterator[list[str]]:
        """The rows below. Too many are refused before any work is spent on them."""
        last, most = self.row + MAX_ROWS, self.source.most_rows
        if most > last and next(islice(self.source.records(), last, None), None) is not None:
            raise UnreadableFile(f"The file has more than {MAX_ROWS:,} rows. Split it into several files.")
        return tracked(islice(self.source.records(), self.row, None), most)

    def find(self, name: str, chosen: str | None = None) -> list[str]:
        """The labels of the columns that could be meant. A choice made for another file gives way to the name."""
        if chosen in self.labels:
            return [chosen]
        for wanted in filter(None, (chosen, name)):
            key = fold(wanted)
            if found := [label for label, at in self.labels.items() if self._folded[at] == key]:
                return found
        return []

    def propose(self, name: str, taken: Collection[str | None]) -> str | None:
        """The column most like this name, such as `visit-bought` for `bought`, if one is like it at all."""
        key = fold(name)
        scores = {label: _likeness(key, self._folded[at]) for label, at in self.labels.items() if label not in taken}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and scores[best] >= LIKENESS else None

    @cached_property
    def _folded(self) -> list[str]:
        return [fold(cell) for cell in self.cells]


def find_header(sources: Sequence[Source], names: Iterable[str], narrowest: int) -> Header:
    """The row, in any of the sources, that holds most of these names; failing that, the first that looks like names."""
    keys = {fold(name) for name in names} - {""}
    samples = [(source, *_sample(source)) for source in sources]
    best: tuple[tuple[int, ...], Header] | None = None
    for source, rows, _ in samples:
        usual_width = median_high([sum(map(bool, cells)) for _, cells in rows] or [0])
        # pandas and R leave their first column, of row numbers, without a name.
        numbered = median_high([cells[0].isdecimal() for _, cells in rows] or [False])
        for row, cells in rows:
            named = [cells[0] or "#", *cells[1:]] if numbered and len(cells) > narrowest else cells
            rank = *_rank(named, keys, usual_width, narrowest), usual_width, -row
            if best is None or rank > best[0]:
                best = rank, Header(source, row, cells)
    if best and len(best[1].labels) >= narrowest:
        return best[1]
    cause = "has no row of column names separated by commas, semicolons or tabs" if best else "is empty"
    raise next((error for _, _, error in samples if error), UnreadableFile(f"The file {cause}."))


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


def check_width(row: int, cells: Sequence[str]) -> None:
    if len(cells) > MAX_COLUMNS:
        raise UnreadableFile(f"Row {row} has more than {MAX_COLUMNS:,} columns. Leave out those that are not used.")


def _rank(cells: list[str], keys: set[str], usual_width: int, narrowest: int) -> tuple[int, int]:
    filled = [cell for cell in cells if cell.strip()]
    named = len(keys.intersection(map(fold, filled))) if len(filled) >= narrowest else 0
    return named, min(len(filled), max(usual_width, 2))


def _likeness(key: str, other: str) -> float:
    if other and (key in other or (len(other) > 1 and other in key)):
        return 1 + min(len(key), len(other)) / max(len(key), len(other))
    matcher = SequenceMatcher(None, key, other)
    return matcher.ratio() if matcher.real_quick_ratio() >= LIKENESS else 0


def _letters(position: int) -> str:
    """A column's name in a spreadsheet: A for 0, AA for 26."""
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
