"""A table's column names, and finding the columns that were asked for."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import islice, zip_longest

from experiments_app.tabular.containers.source import MAX_COLUMNS, MAX_ROWS, Source
from experiments_app.tabular.findings import UnreadableFile
from experiments_app.tabular.progress import tracked

from .tools import Tool

GLANCE = 200  # rows; an export starts with the previews, which have no ids
NAME_LENGTH = 300  # characters compared; question texts differ well before this
LIKENESS = 0.75  # a typo or a plural passes, another word does not
SHORT = 3  # a name of no more letters than this turns up inside other words


def fold(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    plain = unicodedata.normalize("NFKC", name.strip()[:NAME_LENGTH]).casefold()
    return re.sub(r"[\s_\-.,:;?!*'\"()\[\]\u200b\ufeff]+", "", plain)


@dataclass(frozen=True)
class Header:
    source: Source
    row: int  # the last of its records
    cells: list[str]
    sheet: str | None = None  # the worksheet's title
    captions: Sequence[str] = ()  # each column's question text or variable label, if the file has both
    tool: Tool | None = None
    main: "Header | None" = None  # for a table of repeats, the table that says which responses count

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

    def body(self, quietly: bool = False) -> Iterator[list[str]]:
        """The rows below. Too many are refused before any work is spent on them."""
        last, most = self.row + MAX_ROWS, self.source.most_rows
        if most > last and next(islice(self.source.records(), last, None), None) is not None:
            raise UnreadableFile(f"The file has more than {MAX_ROWS:,} rows. Split it into several files.")
        rows = islice(self.source.records(), self.row, None)
        return rows if quietly else tracked(rows, most)

    def find(self, name: str, chosen: str | None = None) -> list[str]:
        """The labels of the columns that could be meant. A choice made for another file gives way to the name."""
        if chosen in self.labels:
            return [chosen]
        for wanted in filter(None, (chosen, name)):
            keys = {fold(wanted), wanted.lower()} - {""}
            for spellings in self._spellings:
                if found := [label for label, at in self.labels.items() if spellings[at] in keys]:
                    return found
        return []

    def propose(self, name: str, taken: Collection[str | None], least: float = LIKENESS) -> str | None:
        """The column most like this name, such as `visit-bought` or `What was bought?` for `bought`, if any is."""
        scores = {
            label: max(_likeness(name, self.cells[at]), _likeness(name, self._captions[at]))
            for label, at in self.labels.items()
            if label not in taken
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best is not None and scores[best] >= least else None

    def signature(self, label: str, name: str) -> str:
        """What made this column the one for this name: its own name, its question, and its rivals."""
        rivals = [fold(other) for other in self.find(name) if other != label]
        facts = [fold(label), fold(self.questions_asked.get(label, "")), *rivals]
        return hashlib.sha256("\n".join(facts).encode()).hexdigest()[:12]

    def system_column(self, name: str) -> int | None:
        """The position of a tool's own column. A question can have the same name, so ODK's is the last of them."""
        found = [at for at, cell in enumerate(self.cells) if cell.strip().lower() == name]
        return found[-1 if self.tool and self.tool.groups else 0] if found else None

    def loaded_ids(self) -> str | None:
        """The column in which the tool gives back ids that were loaded into it, if its first rows have any."""
        for at in map(self.system_column, self.tool.ids if self.tool else ()):
            if at is not None and any("".join(cells[at : at + 1]).strip() for cells in self._first_rows()):
                return next(label for label, position in self.labels.items() if position == at)
        return None

    def column_of_ids(self, count_ids: Callable[[Sequence[str]], int]) -> str | None:
        """The only column whose first rows have ids, if half of them do. One with fewer may name who referred whom."""
        rows = [cells[: len(self.cells)] for cells in self._first_rows() if any(cells)]
        columns = zip_longest(*rows, fillvalue="")
        counts = {at: count for at, cells in enumerate(columns) if (count := count_ids(cells))}
        if len(counts) != 1 or 2 * max(counts.values()) < len(rows):
            return None
        return next((label for label, at in self.labels.items() if at in counts), None)

    def _first_rows(self) -> Iterator[list[str]]:
        return islice(self.source.records(), self.row, self.row + GLANCE)

    @cached_property
    def questions_asked(self) -> dict[str, str]:
        """The question text of each column that has one beside its name."""
        texts = {label: " ".join(self._captions[at].split()) for label, at in self.labels.items()}
        return {label: text for label, text in texts.items() if text and fold(text) not in fold(label)}

    @cached_property
    def _captions(self) -> list[str]:
        return [*self.captions, *[""] * len(self.cells)][: len(self.cells)]

    @cached_property
    def _spellings(self) -> list[list[str]]:
        """What each column answers to, in order of preference: its name, that without its groups, its question."""
        bare, names = [""] * len(self.cells), set(self.cells)
        if self.tool and self.tool.groups:
            # After a question's own name comes one of its choices, not a field.
            parts = (cell.rpartition(self.tool.groups) for cell in self.cells)
            bare = ["" if group and group in names else name for group, _, name in parts]
        # KoboToolbox's own _id and _status are not a researcher's id and status.
        own = {cell for cell in self.cells if self.tool and cell.startswith("_")}
        spellings = (self.cells, bare, self._captions)
        return [[text.lower() if text in own else fold(text) for text in texts] for texts in spellings]


def check_width(row: int, cells: Sequence[str]) -> None:
    if len(cells) > MAX_COLUMNS:
        raise UnreadableFile(f"Row {row} has more than {MAX_COLUMNS:,} columns. Leave out those that are not used.")


def _likeness(name: str, heading: str) -> float:
    """Above 1 if the heading has all the name's words, and below if one merely holds the other, as `did` holds `id`."""
    key, other = fold(name), fold(heading)
    if not key or not other:
        return 0
    words, others = (set(re.findall(r"[^\W_]+", text[:NAME_LENGTH].casefold())) for text in (name, heading))
    share = min(len(key), len(other)) / max(len(key), len(other))
    if (words and words <= others) or (key in other and len(key) > SHORT):
        return 1 + share
    if key in other or (len(other) > 1 and other in key):
        return LIKENESS + (1 - LIKENESS) * share
    matcher = SequenceMatcher(None, key, other)
    return matcher.ratio() if matcher.real_quick_ratio() >= LIKENESS else 0


def _letters(position: int) -> str:
    """A column's name in a spreadsheet: A for 0, AA for 26."""
    before, last = divmod(position, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
