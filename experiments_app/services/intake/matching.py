"""Which row of which sheet each id in a file means."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import distance, process

from experiments_app import histories, queries
from experiments_app.erased import Erased
from experiments_app.models import Batch, Study
from experiments_app.tabular import Answers, Choices, Problem, Question, id_key
from experiments_app.tabular.findings import quoted

# More than anybody reads, and a bound on the work that a wrong file of a million rows can cause.
PROBLEMS_LISTED = 200
COMPARISONS = 20_000_000  # spent on looking for nearest ids: about a second
MOST_SLIPS = 2  # an id further than this from every other is no mistyping of it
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
        self._decoded = self.study.id_scheme.serials(self.answers.ids)
        self._units = np.full(len(self._decoded), -1)
        self.erased = np.zeros(len(self._decoded), bool)
        self.serials = np.full(len(self._decoded), -1)  # for each id; -1 if it is on no live sheet
        for batch in self._issued:
            self.serials = np.where(within(batch, self._decoded), self._decoded, self.serials)
        if self.study.design.roster and (self.serials < 0).any():
            self._match_units(np.flatnonzero(self.serials < 0).tolist())

    @property
    def unmatched(self) -> NDArray[np.bool_]:
        """An erased participant's rows are not among them, so that no nearest id is suggested in their place."""
        return (self.serials < 0) & ~self.erased

    def unknown(self) -> Iterator[Problem]:
        voided, number = list(queries.voided_batches(self.study)), self.choices.batch
        for count, at in enumerate(np.flatnonzero(self.unmatched).tolist()):
            row, text = int(self.answers.rows[at]), self.answers.ids[at]
            if self._units[at] >= 0:
                cause = f"is on the roster, but on no sheet {f'of batch {number}' if number else 'so far'}."
            elif any(within(batch, self._decoded[at]) for batch in voided):
                cause = "is on a sheet that was voided."
            else:
                cause = f"is not on any sheet of this study. {self._hint(text, count)}"
            yield Problem(row, self.answers.id_column, "unknown", f"Row {row}: {quoted(text)} {cause}")

    @cached_property
    def _roster(self) -> dict[str, tuple[str, int]]:
        return {id_key(label): (label, key) for label, key in queries.units(self.study, "label", "pk")}

    @cached_property
    def _known(self) -> tuple[list[str], list[str]]:
        """Every id as it is compared, and as it is written."""
        ids = [label for label, _ in self._roster.values()]
        for batch in self._issued:
            ids += self.study.id_scheme.ids(batch.first_serial + np.arange(batch.size))
        return [text.upper() for text in ids], ids

    def _hint(self, text: str, count: int) -> str:
        compared, written = self._known
        if count * len(compared) <= COMPARISONS:
            nearest = process.extractOne(text.upper(), compared, scorer=distance.OSA.distance, score_cutoff=MOST_SLIPS)
            if nearest:
                return f"The nearest id is {quoted(written[nearest[2]])}."
        if self.study.design.roster or text.upper().startswith(self.study.id_prefix):
            return "Check it for a typing mistake."
        return f"This study's ids start with {self.study.id_prefix}."

    def _match_units(self, records: list[int]) -> None:
        keys = {at: id_key(self.answers.ids[at]) for at in records}
        self._units[records] = [self._roster.get(key, ("", -1))[1] for key in keys.values()]
        if erased := Erased(self.study):
            self.erased[records] = [self._units[at] < 0 and erased.has(key) for at, key in keys.items()]
            keys = {at: key for at, key in keys.items() if not self.erased[at]}
        self._restore_zeros({at: key for at, key in keys.items() if self._units[at] < 0 and key.isdecimal()})
        found = [
            _serials_of(batch, self._units) for batch in self._issued if self.choices.batch in (None, batch.number)
        ]
        if np.any(sum(each >= 0 for each in found) > np.ones(len(self._units))):
            options = [(str(batch.number), f"Batch {batch.number}") for batch in self._issued]
            message = "These units were in several batches. Which is this file for?"
            self.questions.append(Question("batch", message, options))
        self.serials = np.maximum.reduce([self.serials, *found])

    def _restore_zeros(self, numbers: dict[int, str]) -> None:
        """A spreadsheet turns 007 into 7. That is undone only where one unit fits, and only if the user agrees."""
        if not numbers or self.choices.zeros == "no":
            return
        padded = defaultdict(list)
        for key, unit in self._roster.items():
            if key.isdecimal() and key.startswith("0"):
                padded[key.lstrip("0") or "0"].append(unit)
        unique = {at: padded[key][0] for at, key in numbers.items() if len(padded.get(key, ())) == 1}
        self._units[list(unique)] = [key for _, key in unique.values()]
        if unique and self.choices.zeros is None:
            at, (label, _) = next(iter(unique.items()))
            message = (
                f"Ids seem to have lost their leading zeros in {len(unique):,} of the rows: "
                f"row {self.answers.rows[at]} has {quoted(numbers[at])}, and the roster has {quoted(label)}."
            )
            self.questions.append(Question("zeros", message, ZEROS))


def _serials_of(batch: Batch, units: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each unit's serial number in this batch, or -1."""
    assigned = histories.drawn_rows(batch.study, batch)["unit_id"]
    order = np.argsort(assigned)
    row = order[np.minimum(np.searchsorted(assigned, units, sorter=order), batch.size - 1)]
    return np.where(assigned[row] == units, batch.first_serial + row, -1)
