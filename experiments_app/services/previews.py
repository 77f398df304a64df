"""What a file of results would change. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from experiments_app import histories, queries
from experiments_app.downloads.sheets import as_exported
from experiments_app.engine.design import Outcome
from experiments_app.engine.sheet import Played
from experiments_app.models import Batch, Study
from experiments_app.tabular import Answers, Choices, Field, Problem, merge_repeats, number_text, read_answers

from .changes import require_launched
from .matching import PROBLEMS_LISTED, Matcher, within

ID_COLUMN = "assignment_id"


@dataclass(frozen=True)
class BatchChange:
    """What a file says of one batch. Arrays have a row for each measure and a column for each row of the sheet."""

    batch: Batch
    file_rows: NDArray[np.int64]  # 0 where the file has no record
    values: histories.Values
    stored: histories.Values
    answered: int  # rows of the batch that have a result once this is saved

    @cached_property
    def to_save(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) & (self.values != self.stored)

    @property
    def replaced(self) -> NDArray[np.bool_]:
        return self.to_save & ~np.isnan(self.stored)

    @property
    def saved(self) -> int:
        return int(self.to_save.any(axis=0).sum())

    @property
    def missing(self) -> int:
        return self.batch.size - self.answered

    @property
    def late(self) -> bool:
        return self.batch.status == Batch.Status.CLOSED

    @property
    def closes(self) -> bool:
        return self.batch.status == Batch.Status.OPEN and not self.missing


@dataclass(frozen=True)
class Preview:
    study: Study  # as it stood when the file was compared with it
    answers: Answers  # one record per matched id; also the header, the mapping, open questions and what was set aside
    serials: NDArray[np.int64]
    matcher: Matcher
    batches: list[BatchChange]

    @cached_property
    def unknown(self) -> list[Problem]:
        return list(islice(self.matcher.unknown(), PROBLEMS_LISTED))

    @property
    def invalid(self) -> list[Problem]:
        return self.answers.problems[:PROBLEMS_LISTED]

    @property
    def changed(self) -> list[Problem]:
        """The first values that differ from stored ones."""
        return list(islice(self._changes(), PROBLEMS_LISTED))

    @property
    def counts(self) -> dict[str, int]:
        """Rows of the file, except `missing`, which counts the rows of its batches that would still lack a result."""
        filled = sum(int((~np.isnan(part.values)).any(axis=0).sum()) for part in self.batches)
        saved = sum(part.saved for part in self.batches)
        return {
            "matched": len(self.serials),
            "saved": saved,
            "already_stored": filled - saved,
            "blank": len(self.serials) - filled,
            "changed": sum(int(part.replaced.any(axis=0).sum()) for part in self.batches),
            "late": sum(part.saved for part in self.batches if part.late),
            "missing": sum(part.missing for part in self.batches),
            "unknown": int((self.matcher.serials < 0).sum()),
            "invalid": len({problem.row for problem in self.answers.problems}),
        }

    @cached_property
    def unusual(self) -> list[Problem]:
        """Values for a closed batch that would have held it for review."""
        from experiments_app.engine.review import late_doubts  # loads SciPy, which most commands do without

        design, found = self.study.design, []
        for part in self.batches:
            if part.late and part.saved:
                played = Played(histories.sheet(self.study, part.batch), histories.by_name(design, part.stored))
                late = histories.by_name(design, np.where(part.to_save, part.values, np.nan))
                for name, at, doubt in islice(late_doubts(design, played, late), PROBLEMS_LISTED):
                    row = int(part.file_rows[at])
                    found.append(Problem(row, name, "unusual", f"Row {row}: {doubt}"))
        return found

    def all_problems(self) -> Iterator[Problem]:
        return chain(self.answers.problems, self.matcher.unknown(), self._changes(), self.unusual)

    def against(self, study: Study) -> "Preview":
        """The same file, compared with the study as it now is."""
        return replace(self, study=study, batches=_compare(study, self.answers, self.serials))

    def _changes(self) -> Iterator[Problem]:
        measures = self.study.design.measures
        for part in self.batches:
            for at, measure in np.argwhere(part.replaced.T):
                row, name = int(part.file_rows[at]), measures[measure].name
                new, old = number_text(part.values[measure, at]), number_text(part.stored[measure, at])
                yield Problem(row, name, "changed", f"Row {row}: {name} is {new}, but {old} was stored earlier.")


def as_field(outcome: Outcome) -> Field:
    return Field(outcome.name, outcome.kind == "binary", outcome.low, outcome.high)


def preview(study: Study, content: bytes, choices: Choices) -> Preview:
    """Raises UnreadableFile if the content is not a table."""
    require_launched(study)
    design = study.design
    read = partial(
        read_answers,
        content,
        id_name=ID_COLUMN,
        other_id_name=design.roster.id if design.roster else None,
        fields=[as_field(measure) for measure in design.measures],
    )
    answers = read(choices=choices)
    if (renamed := as_exported(study, choices, answers.header)) != choices:
        answers = read(choices=renamed)
    matcher = Matcher(study, answers, choices)
    answers = replace(answers, questions=[*answers.questions, *matcher.questions])
    answers, serials = merge_repeats(answers, matcher.serials, choices.repeats)
    return Preview(study, answers, serials, matcher, _compare(study, answers, serials))


def _compare(study: Study, answers: Answers, serials: NDArray[np.int64]) -> list[BatchChange]:
    design, changes = study.design, []
    for batch in queries.batches(study):
        if len(records := np.flatnonzero(within(batch, serials))):
            stored, rows = histories.values(design, batch, study.revision), serials[records] - batch.first_serial
            values, file_rows = np.full_like(stored, np.nan), np.zeros(batch.size, np.int64)
            file_rows[rows] = answers.rows[records]
            for name, column in histories.by_name(design, values).items():
                if name in answers.values:
                    column[rows] = answers.values[name][records]
            answered = histories.answered(design, np.where(np.isnan(values), stored, values))
            changes.append(BatchChange(batch, file_rows, values, stored, int(answered.sum())))
    return changes
