"""Which row of which sheet each id in a file means."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from experiments_app import histories, queries
from experiments_app.models import Batch, Study
from experiments_app.tabular import Answers, Problem, Question, id_key
from experiments_app.tabular.findings import quoted

# More than anybody reads, and a bound on the work that a wrong file of a million rows can cause.
PROBLEMS_LISTED = 200


@dataclass(frozen=True)
class Matches:
    serials: NDArray[np.int64]  # for each id, -1 if it is on no live sheet
    unknown: list[Problem]  # the first PROBLEMS_LISTED
    questions: list[Question]


def within(batch: Batch, serials: NDArray[np.int64]) -> NDArray[np.bool_]:
    return (serials >= batch.first_serial) & (serials < batch.first_serial + batch.size)


def match(study: Study, answers: Answers, number: int | None) -> Matches:
    """An id is an assignment's or a unit's. `number` is the batch meant for a unit that was in several."""
    issued = list(queries.batches(study))
    decoded = study.id_scheme.serials(answers.ids)
    serials, units, questions = np.full(len(decoded), -1), np.full(len(decoded), -1), []
    for batch in issued:
        serials = np.where(within(batch, decoded), decoded, serials)
    if study.design.roster and len(rest := np.flatnonzero(serials < 0)):
        keys = {id_key(label): key for label, key in queries.units(study, "label", "pk")}
        units[rest] = [keys.get(id_key(answers.ids[at]), -1) for at in rest.tolist()]
        found = [_serials_of(batch, units) for batch in issued if number in (None, batch.number)]
        if (sum(each >= 0 for each in found) > np.ones(len(units))).any():
            options = [(str(batch.number), f"Batch {batch.number}") for batch in issued]
            questions.append(Question("batch", "These units were in several batches. Which is this file for?", options))
        serials = np.maximum.reduce([serials, *found])
    voided = list(queries.voided_batches(study))
    unknown = []
    for at in np.flatnonzero(serials < 0)[:PROBLEMS_LISTED]:
        row, text = int(answers.rows[at]), answers.ids[at]
        if units[at] >= 0:
            cause = f"is on the roster, but on no sheet {f'of batch {number}' if number else 'so far'}."
        elif any(within(batch, decoded[at]) for batch in voided):
            cause = "is on a sheet that was voided."
        elif study.design.roster or text.upper().startswith(study.id_prefix):
            cause = "is not on any sheet of this study. Check it for a typing mistake."
        else:
            cause = f"is not on any sheet of this study. This study's ids start with {study.id_prefix}."
        unknown.append(Problem(row, answers.id_column, "unknown", f"Row {row}: {quoted(text)} {cause}"))
    return Matches(serials, unknown, questions)


def _serials_of(batch: Batch, units: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each unit's serial number in this batch, or -1."""
    assigned = histories.column(batch, "unit_id")
    order = np.argsort(assigned)
    row = order[np.minimum(np.searchsorted(assigned, units, sorter=order), batch.size - 1)]
    return np.where(assigned[row] == units, batch.first_serial + row, -1)
