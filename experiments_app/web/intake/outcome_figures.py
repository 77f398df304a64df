"""Each outcome of a file at a glance, so that a wrong column, a swapped code or a slip shows before it is saved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from experiments_app.engine.design import Design, Outcome
from experiments_app.prose import figures
from experiments_app.tabular import Answers

SLIPS_NAMED = 5  # enough to go and look; the review lists more


@dataclass(frozen=True)
class Glance:
    name: str
    figure: str
    detail: str
    slips: list[str]


def glances(design: Design, answers: Answers) -> list[Glance]:
    """Of the file's own values, so a sender learns nothing of anyone else's."""
    given = [(outcome, answers.values[outcome.name]) for outcome in design.outcomes if outcome.name in answers.values]
    return [_glance(outcome, values, answers.rows) for outcome, values in given if not np.isnan(values).all()]


def _glance(outcome: Outcome, values: NDArray[np.float64], rows: NDArray[np.int64]) -> Glance:
    from experiments_app.engine.checks.magnitudes import wild_rows  # loads SciPy, which most commands do without

    mean, low, high = (float(summary(values)) for summary in (np.nanmean, np.nanmin, np.nanmax))
    if outcome.kind == "binary":
        return Glance(outcome.name, figures.percent(mean), "are yes", [])
    slips = [f"{_as_typed(float(values[at]))} in row {rows[at]}" for at in wild_rows(values)[:SLIPS_NAMED]]
    average = figures.amount(mean, float(np.nanstd(values)), outcome.unit)
    return Glance(outcome.name, average, f"on average, from {_as_typed(low)} to {_as_typed(high)}", slips)


def _as_typed(value: float) -> str:
    """Without the long tail of digits that a spreadsheet's formula leaves."""
    return figures.exact(float(round(value) if abs(value) >= 1000 else f"{value:.4g}"))
