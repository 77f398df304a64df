"""A study run from Python: ask for a sheet, tell its results, read the report."""

import secrets
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .amendment import check_amendment
from .decision import Decision
from .design import Design, Outcome
from .narrowing import appraise, decide, detail, draw_sheet
from .review import concerns
from .sheet import History, Pilot, Played, Roster, Sheet
from .specification.formula import parse
from .specification.validation import LARGEST_NUMBER

Columns = Mapping[str, Any]


class Experiment:
    def __init__(self, design: Design, roster: Columns | None = None, pilot: Columns | Pilot | None = None) -> None:
        """`roster` has the columns that the design names, and `pilot` one for each factor and outcome."""
        self.design = _seeded(design, secrets.randbits(32))
        self.history = History(pilot=None if pilot is None else _pilot(self.design, pilot))
        self._units: dict[str, list[Any]] = {}
        self._sheet: Sheet | None = None
        if roster is not None:
            self.add_units(roster)
        self._decide(self.design, self.history)

    @property
    def finished(self) -> bool:
        return self.decision.finished

    def ask(self) -> Sheet:
        """The current batch's sheet: the same one until its results are told. May raise Shortfall."""
        if self._sheet is None:
            self._sheet = draw_sheet(self.design, self.decision, self.history)
        return self._sheet

    def tell(self, outcomes: Mapping[str, ArrayLike]) -> None:
        """Close the batch with results in the sheet's row order, NaN where missing. An error changes nothing."""
        if self._sheet is None:
            raise ValueError("The study is finished." if self.finished else "Call ask() for a sheet before tell().")
        played = Played(self._sheet, _checked(self.design, outcomes, len(self._sheet)))
        self._decide(
            self.design, replace(self.history, batches=(*self.history.batches, played), previous=self.decision)
        )
        self._sheet = None

    def add_units(self, columns: Columns) -> None:
        """Append to the roster. A sheet's `unit` counts from the first unit ever given."""
        Roster.from_columns(self.design, columns)
        layout = self.design.roster
        assert layout
        units = {header: [*self._units.get(header, ()), *columns[header]] for header in layout.analysed}
        for label, count in Counter(units[layout.id]).most_common(1):
            if count > 1:
                raise ValueError(f"{layout.id} '{label}' is on the roster more than once.")
        self.history = replace(self.history, roster=Roster.from_columns(self.design, units))
        self._units = units

    def amend(self, design: Design) -> None:
        """Go on under this design. A sheet that has been asked for stays as it is."""
        design = _seeded(design, self.design.seed or 0)
        check_amendment(self.design, design, len(self.history.batches) + (self._sheet is not None))
        if self._sheet is None:
            self._decide(design, self.history)
        self.design = design

    def concerns(self) -> list[dict[str, Any]]:
        """What looks wrong in the results last told."""
        return concerns(self.design, self.history) if self.history.batches else []

    def best(self) -> dict[str, float] | None:
        """The recommended treatment so far; None until there are results."""
        return dict(self.decision.best) if self.decision.best else None

    def report(self) -> dict[str, Any]:
        return appraise(self._decided_under, self.history, self.decision).report

    def details(self) -> dict[str, Any] | None:
        """The full report's further curves, estimates and tables; None until there are results."""
        return detail(self._decided_under, self.history, self.decision)

    def _decide(self, design: Design, history: History) -> None:
        self.decision: Decision = decide(design, history, len(history.batches))
        self.history, self._decided_under = history, design


def _seeded(design: Design, seed: int) -> Design:
    if not isinstance(design, Design):
        raise TypeError("An Experiment takes a Design. Make one with Design.from_dict(document).")
    return design if design.seed is not None else design.with_seed(seed)


def _pilot(design: Design, given: Columns | Pilot) -> Pilot:
    names = [factor.name for factor in design.factors]
    if isinstance(given, Pilot):
        given = {**dict(zip(names, np.transpose(given.treatments), strict=True)), **given.outcomes}
    for name in names:
        if name not in given:
            raise ValueError(f"The pilot needs a column for the factor '{name}'.")
    rows = len(given[names[0]])
    treatments = np.column_stack([_column(Outcome(name=name), given[name], rows) for name in names])
    if np.isnan(treatments).any():
        raise ValueError(f"The pilot has no treatment at index {np.isnan(treatments).any(1).argmax()}.")
    return Pilot(treatments, _checked(design, {name: given[name] for name in given if name not in names}, rows))


def _checked(design: Design, outcomes: Mapping[str, ArrayLike], rows: int) -> dict[str, np.ndarray]:
    known = {outcome.name: outcome for outcome in design.measures}
    if not hasattr(outcomes, "keys"):  # a data frame has keys, but is no Mapping
        raise TypeError(f"Give the results by outcome, as in {{'{design.needed_outcomes[0]}': values}}.")
    for name in outcomes:
        if name not in known:
            raise ValueError(f"'{name}' is not an outcome. The outcomes are {', '.join(known)}.")
    for name in design.needed_outcomes:
        if name not in outcomes:
            user = "objective" if name in parse(design.formula).names else "guardrail"
            raise ValueError(f"The {user} needs '{name}'. Give its values, with NaN where they are missing.")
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
        if outcome.zero_when:
            wrong &= values != 0
    if wrong.any():
        index = wrong.argmax()
        raise ValueError(f"'{outcome.name}' is {values[index]:g} at index {index}. Use {allowed}, or NaN if missing.")
    return values
