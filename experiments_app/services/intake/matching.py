"""Which row of which sheet each id in a file means."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import distance, process

from experiments_app.models import Batch, Study
from experiments_app.reads import histories, queries
from experiments_app.reads.erased import Erased
from experiments_app.tabular import Answers, Choices, Problem, Question, id_keys
from experiments_app.tabular.findings import quoted

# More than anybody reads, and a bound on the work that a wrong file of a million rows can cause.
PROBLEMS_LISTED = 200
COMPARISONS = 20_000_000  # spent on looking for nearest ids: about a second
MOST_SLIPS = 2  # an id further than this from every other is no mistyping of it
FEW = 5  # ids that the database can look for in less time than it takes to hand over the roster
ZEROS = [("match", "Match them to the roster's ids"), ("no", "They are other ids")]


def within(batch: Batch, serials: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (serials >= batch.first_serial) & (serials < batch.first_serial + batch.size)


@dataclass
class Matcher:
    """An id is an assignment's or a unit's."""

    study: Study
    answers: Answers
    choices: Choices
    questions: list[Question] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._issued = list(queries.batches(self.study))
        self._spellings: dict[int, tuple[list[str], list[str]]] = {}  # a batch's ids as compared, and as written
        self._decoded = self.study.id_scheme.serials(self.answers.ids)
        self._units = np.full(len(self._decoded), -1)  # primary keys
        self.erased = np.zeros(len(self._decoded), bool)
        self.serials = np.full(len(self._decoded), -1)  # for each id; -1 if it is on no live sheet
        for batch in self._issued:
            self.serials = np.where(within(batch, self._decoded), self._decoded, self.serials)
        if self.study.design.roster and (self.serials < 0).any():
            self._match_units(np.flatnonzero(self.serials < 0))

    @property
    def unmatched(self) -> NDArray[np.bool_]:
        """An erased participant's rows are not among them, so that no nearest id is suggested in their place."""
        return (self.serials < 0) & ~self.erased

    def unknown(self) -> Iterator[Problem]:
        voided, number = list(queries.voided_batches(self.study)), self.choices.batch
        for listed, at in enumerate(np.flatnonzero(self.unmatched).tolist()):
            row, text = int(self.answers.rows[at]), self.answers.ids[at]
            if self._units[at] >= 0:
                cause = f"is on the roster, but on no sheet {f'of batch {number}' if number else 'so far'}."
            elif any(within(batch, self._decoded[at]) for batch in voided):
                cause = "is on a sheet that was voided."
            else:
                cause = f"is not on any sheet of this study. {self._hint(text, listed)}"
            yield Problem(row, self.answers.id_column, "unknown", f"Row {row}: {quoted(text)} {cause}")

    def _ids_on(self, batch: Batch) -> list[str]:
        """Both kinds."""
        labels = histories.labels_on(batch)[1] if self.study.design.roster else []
        return [*labels, *self.study.id_scheme.ids(batch.first_serial + np.arange(batch.size))]

    def _nearest(self, text: str) -> str | None:
        """Among the ids that a file can use. Most slips are one away from the latest sheet, which spares the others."""
        nearest, slips = None, MOST_SLIPS
        for batch in reversed(self._issued):
            if batch.pk not in self._spellings:
                written = self._ids_on(batch)
                self._spellings[batch.pk] = list(map(str.upper, written)), written
            compared, written = self._spellings[batch.pk]
            if found := process.extractOne(text.upper(), compared, scorer=distance.OSA.distance, score_cutoff=slips):
                nearest, slips = written[found[2]], found[1] - 1
            if slips < 1:
                break
        return nearest

    def _hint(self, text: str, listed: int) -> str:
        ids = sum(batch.size for batch in self._issued) * (2 if self.study.design.roster else 1)
        if listed * ids <= COMPARISONS and (nearest := self._nearest(text)):
            return f"The nearest id is {quoted(nearest)}."
        if self.study.design.roster or text.upper().startswith(self.study.id_prefix):
            return "Check it for a typing mistake."
        return f"This study's ids start with {self.study.id_prefix}."

    def _match_units(self, records: NDArray[np.intp]) -> None:
        keys = id_keys([self.answers.ids[at] for at in records.tolist()])
        # Most files are for the latest sheet, which spares them the rest of the roster.
        self._units[records] = units = _units_with(keys, map(histories.labels_on, self._issued[-1:]))
        strays = {int(records[at]): keys[at] for at in np.flatnonzero(units < 0).tolist()}
        if strays:
            self._match_strays(strays)
        self._find_on_sheets()

    def _match_strays(self, strays: dict[int, str]) -> None:
        """These records' keys are not on the latest sheet."""
        distinct = set(strays.values())
        roster = list(
            histories.unit_labels(self.study, list(map(_longest_word, distinct)) if len(distinct) <= FEW else ())
        )
        self._units[list(strays)] = _units_with(list(strays.values()), roster)
        strays = {at: key for at, key in strays.items() if self._units[at] < 0}
        if erased := Erased(self.study):
            self.erased[list(strays)] = [erased.has(key) for key in strays.values()]
        self._restore_zeros({at: key for at, key in strays.items() if key.isdecimal() and not self.erased[at]}, roster)

    def _find_on_sheets(self) -> None:
        times = np.zeros(len(self.serials), int)
        places = np.where(self._units < 0, -1, histories.unit_places(self.study, np.maximum(self._units, 0)))
        for batch in self._issued:
            if self.choices.batch in (None, batch.number):
                found = self._serials_in(batch)[places]
                self.serials, times = np.maximum(self.serials, found), times + (found >= 0)
        if (times > 1).any():
            options = [(str(batch.number), f"Batch {batch.number}") for batch in self._issued]
            message = "These units were in several batches. Which is this file for?"
            self.questions.append(Question("batch", message, options))

    def _serials_in(self, batch: Batch) -> NDArray[np.int64]:
        """The serial number in this batch of the unit at each place on the roster, or -1."""
        assigned = histories.unit_places(self.study, histories.drawn_rows(self.study, batch)["unit_id"])
        serials = np.full(queries.roster_size(self.study) + 1, -1)  # the spare last place is for ids with no unit
        serials[assigned] = batch.first_serial + np.arange(batch.size)
        return serials

    def _restore_zeros(self, numbers: dict[int, str], roster: list[histories.Labels]) -> None:
        """A spreadsheet turns 007 into 7. That is undone only where one unit fits, and only if the user agrees."""
        if not numbers or self.choices.zeros == "no":
            return
        padded = defaultdict(list)
        for stored, labels in roster:
            for key, label, unit in zip(id_keys(labels), labels, stored.tolist(), strict=True):
                if key.startswith("0") and key.isdecimal():
                    padded[key.lstrip("0") or "0"].append((label, unit))
        unique = {at: padded[key][0] for at, key in numbers.items() if len(padded.get(key, ())) == 1}
        self._units[list(unique)] = [key for _, key in unique.values()]
        if unique and self.choices.zeros is None:
            at, (label, _) = next(iter(unique.items()))
            message = (
                f"Ids seem to have lost their leading zeros in {len(unique):,} of the rows: "
                f"row {self.answers.rows[at]} has {quoted(numbers[at])}, and the roster has {quoted(label)}."
            )
            self.questions.append(Question("zeros", message, ZEROS))


def _longest_word(key: str) -> str:
    """It is in every ASCII spelling of the id, whatever spaces, quotes or zeros that adds."""
    return max(re.findall("[a-z0-9]+", key), key=len, default="")


def _units_with(keys: list[str], runs: Iterable[histories.Labels]) -> NDArray[np.int64]:
    """The unit, among these, that each key belongs to, or -1."""
    places: dict[str, int] = {}
    firsts = np.fromiter(map(places.setdefault, keys, count()), np.int64, len(keys))
    units = np.full(len(keys), -1)
    for stored, labels in runs:
        found = np.fromiter(map(places.get, id_keys(labels), repeat(-1)), np.int64, len(labels))
        units[found[found >= 0]] = stored[found >= 0]
    return units[firsts]
