"""What a file of results would change. Nothing here writes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from experiments_app import queries
from experiments_app.engine import Design
from experiments_app.models import Batch, Study
from experiments_app.tabular import Answers, Choices, Field, Problem, merge_repeats, number_text, read_answers

from .changes import WrongStatus

ID_COLUMN = "assignment_id"
# More than anybody reads, and a bound on the work that a wrong file of a million rows can cause.
PROBLEMS_LISTED = 200


@dataclass(frozen=True)
class BatchChange:
    """The records of a file that belong to one batch. Arrays have a row per outcome and a column per record."""

    batch: Batch
    positions: NDArray[np.int64]  # of the records on the sheet, from 0
    file_rows: NDArray[np.int64]
    values: NDArray[np.float64]
    stored: NDArray[np.float64]
    answered: int  # rows of the batch that have a result once this is saved

    @property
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
        return not self.late and not self.missing


@dataclass(frozen=True)
class Preview:
    study: Study  # as it stood when the file was compared with it
    answers: Answers  # one record per matched id; also the header, the mapping, open questions and what was set aside
    serials: NDArray[np.int64]
    unknown: list[Problem]  # the first PROBLEMS_LISTED
    unknown_count: int
    batches: list[BatchChange]

    @property
    def invalid(self) -> list[Problem]:
        return self.answers.problems[:PROBLEMS_LISTED]

    @property
    def changed(self) -> list[Problem]:
        """The first values that differ from stored ones."""
        return [problem for problem, _ in zip(self._changes(), range(PROBLEMS_LISTED), strict=False)]

    @property
    def counts(self) -> dict[str, int]:
        """Rows of the file, except `missing`, which counts the rows of its batches that would still lack a result."""
        matched = len(self.serials)
        blank = sum(int(np.isnan(part.values).all(axis=0).sum()) for part in self.batches)
        saved = sum(part.saved for part in self.batches)
        return {
            "matched": matched,
            "saved": saved,
            "already_stored": matched - blank - saved,
            "blank": blank,
            "changed": sum(int(part.replaced.any(axis=0).sum()) for part in self.batches),
            "late": sum(part.saved for part in self.batches if part.late),
            "missing": sum(part.missing for part in self.batches),
            "unknown": self.unknown_count,
            "invalid": len({problem.row for problem in self.answers.problems}),
        }

    def against(self, study: Study) -> "Preview":
        """The same file, compared with the study as it now is."""
        return replace(self, study=study, batches=_compare(study, self.answers, self.serials))

    def _changes(self) -> Iterator[Problem]:
        outcomes = self.study.design.outcomes
        for part in self.batches:
            for record, outcome in np.argwhere(part.replaced.T)[:PROBLEMS_LISTED]:
                row, name = int(part.file_rows[record]), outcomes[outcome].name
                new, old = number_text(part.values[outcome, record]), number_text(part.stored[outcome, record])
                yield Problem(row, name, "changed", f"Row {row}: {name} is {new}, but {old} was uploaded earlier.")


def preview(study: Study, content: bytes, choices: Choices) -> Preview:
    """Raises UnreadableFile if the content is not a table."""
    require_launched(study)
    fields = [Field(each.name, each.kind == "binary", each.low, each.high) for each in study.design.outcomes]
    answers = read_answers(content, id_name=ID_COLUMN, fields=fields, choices=choices)
    serials = study.id_scheme.serials(answers.ids)
    issued = np.zeros(len(serials), dtype=bool)
    for batch in queries.batches(study):
        issued |= _within(batch, serials)
    strays = np.flatnonzero(~issued)
    unknown = [_unknown(study, answers, at) for at in strays[:PROBLEMS_LISTED]]
    answers, serials = merge_repeats(answers, np.where(issued, serials, -1), choices.repeats)
    return Preview(study, answers, serials, unknown, len(strays), _compare(study, answers, serials))


def require_launched(study: Study) -> None:
    if study.status == Study.Status.DRAFT:
        raise WrongStatus("This study is a draft and has no sheet yet. Launch it first.")


def _within(batch: Batch, serials: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (serials >= batch.first_serial) & (serials < batch.first_serial + batch.size)


def _unknown(study: Study, answers: Answers, at: int) -> Problem:
    row, text = int(answers.rows[at]), answers.ids[at][:40]
    ours = text.upper().startswith(study.id_prefix)
    hint = "Check it for a typing mistake." if ours else f"This study's ids start with {study.id_prefix}."
    return Problem(row, answers.id_column, "unknown", f"Row {row}: '{text}' is not on any sheet of this study. {hint}")


def _compare(study: Study, answers: Answers, serials: NDArray[np.int64]) -> list[BatchChange]:
    design = study.design
    absent = np.full(len(serials), np.nan)
    values = np.array([answers.values.get(outcome.name, absent) for outcome in design.outcomes])
    changes = []
    for batch in queries.batches(study):
        records = np.flatnonzero(_within(batch, serials))
        if len(records):
            records = records[np.argsort(serials[records])]
            positions, new = serials[records] - batch.first_serial, values[:, records]
            merged = np.array(list(queries.outcomes(design, batch, study.revision).values()))
            stored = merged[:, positions]
            merged[:, positions] = np.where(np.isnan(new), stored, new)
            changes.append(BatchChange(batch, positions, answers.rows[records], new, stored, _answered(design, merged)))
    return changes


def _answered(design: Design, values: NDArray[np.float64]) -> int:
    needed = [outcome.name in design.needed_outcomes for outcome in design.outcomes]
    return int((~np.isnan(values[needed])).all(axis=0).sum())
