"""Which of a pilot's rows a rehearsal can use, and whether there are enough. It needs no fit and no SciPy."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..design import Design, DesignError
from ..sheet import Pilot
from .guess import Guess, simulated_outcomes
from .truths import is_control, within_ranges

LEAST_PILOT = 10  # rows: fewer say next to nothing of the noise


def checked_pilot(design: Design, guess: Guess, pilot: Pilot | None) -> Pilot:
    """Raises DesignError unless a truth can be made from it."""
    if pilot is None or not set(design.needed_outcomes) <= set(pilot.outcomes):
        raise DesignError({"shape": "There are no pilot data for this objective. Upload some, or choose a shape."})
    if guess.replay:
        rows_to_replay(design, guess, pilot)
    else:
        columns = design.completed(pilot.outcomes)
        for name in design.needed_outcomes:
            rows_to_fit(name, columns, gates_in(design, columns))
    return pilot


def rows_to_fit(name: str, columns: Mapping[str, np.ndarray], gates: Mapping[str, str]) -> np.ndarray:
    usable = ~np.isnan(columns[name]) & (columns[gates[name]] != 0 if name in gates else True)
    if usable.sum() < LEAST_PILOT:
        found = f"The pilot needs {LEAST_PILOT} results for {name}, and has {usable.sum()}."
        raise DesignError({"shape": f"{found} Choose a shape instead."})
    return np.asarray(usable)


def rows_to_replay(design: Design, guess: Guess, data: Pilot) -> tuple[np.ndarray, np.ndarray]:
    """Their treatments, and their values of the simulated outcomes."""
    columns: dict[str, Any] = {**guess.others, **design.completed(data.outcomes)}
    count = len(data.treatments)
    rows = np.column_stack([np.broadcast_to(columns[outcome.name], count) for outcome in simulated_outcomes(design)])
    inside = (within_ranges(design, data.treatments) == data.treatments).all(1)
    complete = ~np.isnan(rows).any(1)
    if not (complete & inside).any():
        raise DesignError({"shape": "The data have no result for a treatment within the factors' ranges."})
    usable = complete & (inside | is_control(design, data.treatments))
    if len(np.unique(data.treatments[usable], axis=0)) == usable.sum():
        message = "No treatment has two results in the data, so a replay would have no noise. Fit them instead."
        raise DesignError({"replay": message})
    return data.treatments[usable], rows[usable]


def gates_in(design: Design, columns: dict[str, np.ndarray]) -> dict[str, str]:
    """Those declared, and those plain from the data: no loan has a size unless it was taken up."""
    used = [outcome for outcome in design.outcomes if outcome.name in design.needed_outcomes]
    gates = {}
    for outcome in used:
        for gate in used:
            closed = columns[outcome.name][columns[gate.name] == 0]
            plain = (gate.kind, outcome.kind) == ("binary", "number") and len(closed) and not (abs(closed) > 0).any()
            if gate.name == outcome.zero_when or (plain and not outcome.zero_when):
                gates[outcome.name] = gate.name
    return gates
