"""A design tried on simulated results before it is launched. Only running a chunk loads SciPy."""

from collections.abc import Mapping
from typing import Any

from ..design import Design
from ..sheet import Pilot, Roster
from .guess import SHAPES, Guess, lead_outcome, simulated_outcomes, stand_ins
from .hopeless import launch_warnings
from .pilots import checked_pilot
from .plans import plan_chunks
from .summary import summarise

__all__ = [
    "SHAPES",
    "Guess",
    "checked_pilot",
    "launch_warnings",
    "lead_outcome",
    "plan_chunks",
    "run_chunk",
    "simulated_outcomes",
    "stand_ins",
    "summarise",
]


def run_chunk(
    design: Design, guess: Guess, chunk: Mapping[str, Any], roster: Roster | None = None, pilot: Pilot | None = None
) -> dict[str, Any]:
    """Simulates one of `plan_chunks`. Raises DesignError if the guess needs a pilot that is absent or unusable."""
    from .studies import run_studies

    return run_studies(design, guess, chunk, roster, pilot)
