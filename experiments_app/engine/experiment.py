"""A study run from Python: ask for a sheet, tell its results, read the report."""

import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .decision import Decision
from .design import Design, Outcome
from .narrowing import appraise, decide, draw_sheet
from .sheet import History, Played, Sheet
from .validation import LARGEST_NUMBER


class Experiment:
    def __init__(self, design: Design) -> None:
        if not isinstance(design, Design):
            raise TypeError("An Experiment takes a Design. Make one with Design.from_dict(document).")
        self.design = design if design.seed is not None else design.with_seed(secrets.randbits(32))
        self.history = History()
        self.decision: Decision = decide(self.design, self.history, 0)
        self._sheet: Sheet | None = None

    @property
    def finished(self) -> bool:
        return self.decision.finished

    def ask(self) -> Sheet:
        """The current batch's sheet: the same one until its results are told."""
        if self._sheet is None:
            self._sheet = draw_sheet(self.design, self.decision, self.history)
        return self._sheet

    def tell(self, outcomes: Mapping[str, ArrayLike]) -> None:
        """Close the batch with results in the sheet's row order, NaN where missing. An error changes nothing."""
        if self._sheet is None:
            raise ValueError("The study is finished." if self.finished else "Call ask() for a sheet before tell().")
        played = Played(self._sheet, _checked(self.design, outcomes, len(self._sheet)))
        history = History((*self.history.batches, played), self.decision)
        self.decision = decide(self.design, history, len(history.batches))
        self.history, self._sheet = history, None

    def best(self) -> dict[str, float] | None:
        """The recommended treatment so far; None until there are results."""
        return dict(self.decision.best) if self.decision.best else None

    def report(self) -> dict[str, Any]:
        return appraise(self.design, self.history, self.decision).report


def _checked(design: Design, outcomes: Mapping[str, ArrayLike], rows: int) -> dict[str, np.ndarray]:
    known = {outcome.name: outcome for outcome in design.outcomes}
    if not hasattr(outcomes, "keys"):  # a data frame has keys, but is no Mapping
        raise TypeError(f"Give the results by outcome, as in {{'{design.needed_outcomes[0]}': values}}.")
    for name in outcomes:
        if name not in known:
            raise ValueError(f"'{name}' is not an outcome. The outcomes are {', '.join(known)}.")
    for name in design.needed_outcomes:
        if name not in outcomes:
            raise ValueError(f"The objective needs '{name}'. Give its values, with NaN where they are missing.")
    return {name: _column(known[name], outcomes[name], rows) for name in outcomes}


def _column(outcome: Outcome, given: ArrayLike, rows: int) -> np.ndarray:
    try:
        values: np.ndarray = np.ma.filled(np.ma.array(given, dtype=float, copy=True), np.nan)
    except (TypeError, ValueError):
        raise ValueError(f"'{outcome.name}' must hold numbers, with NaN where they are missing.") from None
    if values.shape != (rows,):
        raise ValueError(f"'{outcome.name}' needs one value for each of {rows:,} rows, but has shape {values.shape}.")
    if outcome.kind == "binary":
        wrong, allowed = (values != 0) & (values != 1) & ~np.isnan(values), "0 or 1"
    else:
        low = -LARGEST_NUMBER if outcome.low is None else outcome.low
        high = LARGEST_NUMBER if outcome.high is None else outcome.high
        wrong, allowed = (values < low) | (values > high), f"a number from {low:g} to {high:g}"
    if wrong.any():
        index = wrong.argmax()
        raise ValueError(f"'{outcome.name}' is {values[index]:g} at index {index}. Use {allowed}, or NaN if missing.")
    return values
