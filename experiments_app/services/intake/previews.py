"""What a file of results would change. Nothing here writes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from experiments_app import access
from experiments_app.downloads.survey_tools import as_exported
from experiments_app.engine.design import Outcome
from experiments_app.engine.sheet import Played
from experiments_app.models import Batch, Study, User
from experiments_app.reads import headcounts, histories, queries
from experiments_app.reads.erased import SET_ASIDE
from experiments_app.services.changes import WrongStatus, require_launched
from experiments_app.tabular import Answers, Choices, Field, Problem, merge_repeats, number_text, read_answers

from .matching import PROBLEMS_LISTED, Matcher, within
from .own_uploads import given_by_others

ID_COLUMN = "assignment_id"


@dataclass(frozen=True)
class BatchChange:
    """What a file says of one batch. Arrays have a row for each measure and a column for each row of the sheet."""

    batch: Batch
    file_rows: NDArray[np.int64]  # 0 where the file has no record
    in_file: histories.Values
    in_study: histories.Values
    hidden: NDArray[np.bool_]  # what the sender may neither see nor change
    answered: int  # rows of the batch that have a result once this is saved
    shown_answered: int  # the same, unless that would tell a blind sender of others' answers

    @cached_property
    def values(self) -> histories.Values:
        return np.where(self.hidden, np.nan, self.in_file)

    @cached_property
    def stored(self) -> histories.Values:
        return np.where(self.hidden, np.nan, self.in_study)

    @property
    def taken(self) -> NDArray[np.bool_]:
        """Left out, equal to what is stored or not: telling the two apart would let the sender guess at it."""
        return self.hidden & ~np.isnan(self.in_file)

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
        return self.batch.size - self.shown_answered

    @property
    def late(self) -> bool:
        return self.batch.status == Batch.Status.CLOSED

    @property
    def closes(self) -> bool:
        return self.batch.status == Batch.Status.OPEN and self.answered == self.batch.size


@dataclass(frozen=True)
class Preview:
    study: Study  # as it stood when the file was compared with it
    answers: Answers  # one record per matched id; also the header, the mapping, open questions and what was set aside
    serials: NDArray[np.int64]
    matcher: Matcher
    batches: list[BatchChange]
    blind: User | None  # the sender, if they may not see other people's results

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
    def taken(self) -> list[Problem]:
        """The first rows that somebody else has answered."""
        return list(islice(self._taken(), PROBLEMS_LISTED))

    @property
    def counts(self) -> dict[str, int]:
        """Rows of the file, except `missing`, which counts the rows of its batches that would still lack a result."""
        usable = _rows(~np.isnan(part.values) for part in self.batches)
        saved = sum(part.saved for part in self.batches)
        return {
            "matched": len(self.serials),
            "saved": saved,
            "already_stored": usable - saved,
            "blank": len(self.serials) - _rows(~np.isnan(part.in_file) for part in self.batches),
            "changed": _rows(part.replaced for part in self.batches),
            "late": sum(part.saved for part in self.batches if part.late),
            "missing": sum(part.missing for part in self.batches),
            "unknown": int(self.matcher.unmatched.sum()),
            "invalid": len({problem.row for problem in self.answers.problems}),
        } | ({"taken": _rows(part.taken for part in self.batches)} if self.blind else {})

    @cached_property
    def doubts(self) -> dict[str, int]:
        """What a blind sender could not be asked about. It is kept with the upload, for those who may read results."""
        if not self.blind:
            return {}
        differing = _rows(part.taken & (part.in_file != part.in_study) for part in self.batches)
        return {"differing": differing, "unusual": len(self._unusual(attrgetter("in_study")))}

    @cached_property
    def unusual(self) -> list[Problem]:
        """Values for a closed batch that would have held it for review, going by what the sender may see."""
        return self._unusual(attrgetter("stored"))

    def _unusual(self, beside: Callable[[BatchChange], histories.Values]) -> list[Problem]:
        from experiments_app.engine.review import late_doubts  # loads SciPy, which most commands do without

        design, found = self.study.design, []
        for part in self.batches:
            if part.late and part.saved:
                played = Played(histories.sheet(self.study, part.batch), histories.by_name(design, beside(part)))
                late = histories.by_name(design, np.where(part.to_save, part.values, np.nan))
                for name, at, doubt in islice(late_doubts(design, played, late), PROBLEMS_LISTED):
                    row = int(part.file_rows[at])
                    found.append(Problem(row, name, "unusual", f"Row {row}: {doubt}"))
        return found

    def all_problems(self) -> Iterator[Problem]:
        return chain(self.answers.problems, self.matcher.unknown(), self._changes(), self._taken(), self.unusual)

    def against(self, study: Study) -> "Preview":
        """The same file, compared with the study as it now is."""
        batches = _compare(study, self.answers, self.serials, self.blind)
        before = {part.batch.pk: part.to_save for part in self.batches}
        if self.blind and any((part.hidden & before.get(part.batch.pk, False)).any() for part in batches):
            raise WrongStatus("Somebody else has just uploaded some of the same rows. Upload the file again.")
        return replace(self, study=study, batches=batches)

    def _taken(self) -> Iterator[Problem]:
        for part in self.batches:
            for row in np.sort(part.file_rows[part.taken.any(axis=0)]).tolist():
                yield Problem(row, None, "taken", f"Row {row}: somebody else has already uploaded this result.")

    def _changes(self) -> Iterator[Problem]:
        measures = self.study.design.measures
        for part in self.batches:
            for at, measure in np.argwhere(part.replaced.T):
                row, name = int(part.file_rows[at]), measures[measure].name
                new, old = number_text(part.values[measure, at]), number_text(part.stored[measure, at])
                yield Problem(row, name, "changed", f"Row {row}: {name} is {new}, but {old} was stored earlier.")


def as_field(outcome: Outcome) -> Field:
    return Field(outcome.name, outcome.kind == "binary", outcome.low, outcome.high)


def preview(study: Study, content: bytes, choices: Choices, user: User) -> Preview:
    """Raises UnreadableFile if the content is not a table."""
    require_launched(study)
    design = study.design
    answers = read_answers(
        content,
        id_name=ID_COLUMN,
        other_id_name=design.roster.id if design.roster else None,
        fields=[as_field(measure) for measure in design.measures],
        choices=choices,
        renamed=partial(as_exported, study),
        count_ids=study.id_scheme.count,
    )
    matcher = Matcher(study, answers, choices)
    if matcher.erased.any():
        answers = replace(answers, set_aside=answers.set_aside | {SET_ASIDE: int(matcher.erased.sum())})
    answers = replace(answers, questions=[*answers.questions, *matcher.questions])
    answers, serials = merge_repeats(answers, matcher.serials, choices.repeats)
    blind = None if access.has(study, user, access.Ability.READ) else user
    return Preview(study, answers, serials, matcher, _compare(study, answers, serials, blind), blind)


def _rows(batches: Iterable[NDArray[np.bool_]]) -> int:
    """How many rows have a marked cell."""
    return sum(int(cells.any(axis=0).sum()) for cells in batches)


def _compare(study: Study, answers: Answers, serials: NDArray[np.int64], blind: User | None) -> list[BatchChange]:
    design, changes = study.design, []
    for batch in queries.batches(study):
        if len(records := np.flatnonzero(within(batch, serials))):
            stored, rows = histories.values(design, batch, study.revision), serials[records] - batch.first_serial
            values, file_rows = np.full_like(stored, np.nan), np.zeros(batch.size, np.int64)
            file_rows[rows] = answers.rows[records]
            for name, column in histories.by_name(design, values).items():
                if name in answers.values:
                    column[rows] = answers.values[name][records]
            hidden = given_by_others(study, batch, blind) if blind else np.zeros(stored.shape, bool)
            merged = np.where(hidden | np.isnan(values), stored, values)
            shown = answered = int(histories.answered(design, merged).sum())
            if blind and headcounts.counts_tell(design):
                shown = batch.size - int(histories.absent(design, merged).sum())
            changes.append(BatchChange(batch, file_rows, values, stored, hidden, answered, shown))
    return changes
