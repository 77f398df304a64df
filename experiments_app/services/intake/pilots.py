"""Importing a pilot's data, to inform batch 1."""

from dataclasses import dataclass

import numpy as np

from experiments_app.models import Pilot, Study, User
from experiments_app.services.changes import Refusal, WrongStatus, locked, record, require_draft
from experiments_app.tabular import Answers, Choices, Field, Problem, read_answers

from . import files
from .previews import as_field

MAX_ROWS = 100_000


@dataclass(frozen=True)
class PilotPreview:
    answers: Answers  # the header, the mapping, open questions and what was set aside
    columns: dict[str, list[float]]  # of the rows that would be kept
    problems: list[Problem]
    counts: dict[str, int]

    def all_problems(self) -> list[Problem]:
        return self.problems


def preview_pilot(study: Study, content: bytes, choices: Choices) -> PilotPreview:
    """A row is kept if it has a treatment within the ranges, and a result."""
    design = study.design
    names = [*(factor.name for factor in design.factors), *design.needed_outcomes]
    wanted = {*names, *(outcome.zero_when for outcome in design.outcomes if outcome.name in names)}
    fields = [Field(factor.name, False, *factor.bounds) for factor in design.factors]
    fields += [as_field(outcome) for outcome in design.outcomes if outcome.name in wanted]
    answers = read_answers(content, id_name=None, fields=fields, choices=choices, every_column=True)
    if answers.questions:
        return PilotPreview(answers, {}, [], {"added": 0, "blank": 0, "invalid": 0})
    values = answers.values | design.completed(answers.values)
    complete = ~np.isnan([values[name] for name in names]).any(axis=0)
    invalid = {problem.row for problem in answers.problems}
    blank = len(set(answers.rows[~complete].tolist()) - invalid)
    counts = {"added": int(complete.sum()), "blank": blank, "invalid": len(invalid)}
    return PilotPreview(answers, {name: values[name][complete].tolist() for name in names}, answers.problems, counts)


def import_pilot(
    *, study: Study, user: User, name: str, content: bytes, choices: Choices, consent: files.Consent
) -> dict[str, int]:
    """Replaces any pilot that the draft had."""
    seen, digest = preview_pilot(study, content, choices), study.protocol.digest
    require_settled(seen, consent)
    with locked(study) as study:
        require_draft(study, "a pilot can no longer inform its first batch")
        if study.protocol.digest != digest:
            raise WrongStatus("The design was edited while the file was being read. Upload it again.")
        stored = {"name": name, "size": seen.counts["added"], "columns": seen.columns}
        Pilot.objects.update_or_create(study=study, defaults=stored)
        record(study, user, "pilot_imported", **seen.counts)
    return seen.counts


def require_settled(seen: PilotPreview, consent: files.Consent) -> None:
    files.require_settled(seen.answers.questions, consent, seen.problems)
    if not 0 < seen.counts["added"] <= MAX_ROWS:
        raise Refusal(f"A pilot needs 1 to {MAX_ROWS:,} rows that have both a treatment and a result.", "file")


def remove_pilot(*, study: Study, user: User) -> None:
    with locked(study) as study:
        require_draft(study, "its pilot stays on record")
        Pilot.objects.filter(study=study).delete()
        record(study, user, "pilot_removed")
