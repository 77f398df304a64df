"""What a researcher expects of a study, roughly and in their own units."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field, StrictBool, ValidationError, field_validator

from ..design import MAX_OUTCOMES, Design, Outcome
from ..specification.formula import parse
from ..specification.validation import DesignError, Number, Part, Positive, whole_number

SHAPES = {
    "peak": "A broad hill, best somewhere inside the range",
    "sharp": "A narrow peak, with little difference elsewhere",
    "rising": "Rising and levelling off, as yield does with fertiliser",
    "falling": "Falling, as demand does with price",
    "flat": "Flat: all treatments do the same",
}
PILOT = "pilot"

STUDIES, FEWEST_STUDIES = 80, 20  # by default; 80 give a share a standard error of under 6 points
DEFAULT_WORK = 960  # decisions over one factor in the design's own studies: with the other plans, half a minute
DECISION_ROWS = 10_000  # cost as much as one such decision
REPORTING = 5  # decisions' worth of work in a study's report and in the trial beside it
USUAL_BATCHES = 4  # taken for the classic rule, which sizes its own
MAX_STUDIES = 1000
MAX_STUDY_ROWS = 500_000  # bounds memory, and how long one chunk can hold up a real decision
MAX_ROWS = 50_000_000  # over the simulated studies of the design itself
MAX_DECISIONS = 10_000  # likewise
MAX_BINARY = 4  # outcomes, since every combination of their answers is priced

Faults = Iterator[tuple[str, str]]


class Guess(Part):
    """About the first outcome that the objective uses."""

    shape: str = "peak"
    level: Number | None = None
    spread: Positive | None = None
    effect: Number | None = None
    control_level: Number | None = None
    others: Annotated[dict[str, Number], Field(max_length=MAX_OUTCOMES)] = {}
    non_response: Number = 0
    icc: Number = 0
    cluster_size: Annotated[int, whole_number(1, MAX_STUDY_ROWS)] = 20
    weeks_per_batch: Positive | None = None
    tolerance: Positive | None = None
    studies: Annotated[int, whole_number(2, MAX_STUDIES)] = STUDIES
    replay: StrictBool = False  # answer with the data's own rows, rather than from a fit to them

    @classmethod
    def from_dict(cls, document: Any, design: Design) -> "Guess":
        try:
            guess = cls.model_validate(document)
        except ValidationError as error:
            raise DesignError.explaining(error) from None
        if "studies" not in guess.model_fields_set:
            affordable = 10 * int(DEFAULT_WORK / guess.work(design) / 10)
            guess = guess.model_copy(update={"studies": min(max(affordable, FEWEST_STUDIES), STUDIES)})
        if errors := dict([*_lead(guess, design), *_others(guess, design), *_size(guess, design)]):
            raise DesignError(errors)
        return guess

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def rows(self, design: Design) -> int:
        """In one study, on a made-up roster."""
        return design.total * (self.cluster_size if design.clustered else 1)

    def work(self, design: Design) -> float:
        """Of one simulated study, in decisions over one factor."""
        batches = design.planned_batches or USUAL_BATCHES
        return (batches + REPORTING) * len(design.factors) + batches * self.rows(design) / DECISION_ROWS

    def tolerance_for(self, design: Design) -> float | None:
        return self.tolerance or design.tolerance

    @field_validator("shape")
    @classmethod
    def _known(cls, shape: str) -> str:
        if shape not in (*SHAPES, PILOT):
            raise ValueError(f"Choose {', '.join(SHAPES)} or {PILOT}.")
        return shape

    @field_validator("non_response", "icc")
    @classmethod
    def _a_share(cls, share: float) -> float:
        if not 0 <= share < 1:
            raise ValueError("Give a share from 0 to below 1, such as 0.1.")
        return share

    @field_validator("effect")
    @classmethod
    def _a_distance(cls, effect: float | None) -> float | None:
        if effect is not None and effect < 0:
            raise ValueError("Give the distance from the worst treatment to the best, as 0 or more.")
        return effect


def lead_outcome(design: Design) -> Outcome:
    """The one that a guess is about."""
    return next(outcome for outcome in design.outcomes if outcome.name in parse(design.formula).names)


def simulated_outcomes(design: Design) -> tuple[Outcome, ...]:
    """Those in the objective, the guardrail or the cost."""
    used = {*design.needed_outcomes, *(parse(design.budget.cost).names if design.budget else ())}
    return tuple(outcome for outcome in design.outcomes if outcome.name in used)


def limits_of(outcome: Outcome) -> tuple[float, float]:
    """Of an answer that was not skipped."""
    return outcome.model_copy(update={"zero_when": None}).extremes


def stand_ins(design: Design, given: Mapping[str, Any]) -> dict[str, Any]:
    """Values for what a guess needs and was not given: a middling level, and noise as large as the whole effect."""
    lead, from_data = lead_outcome(design), given.get("shape") == PILOT
    known = {lead.name, *given.get("others", ()), *(design.needed_outcomes if from_data else ())}
    others = {outcome.name: _middling(outcome) for outcome in simulated_outcomes(design) if outcome.name not in known}
    assumed: dict[str, Any] = {}
    if not from_data:
        (low, high), level = limits_of(lead), given.get("level", _middling(lead))
        room = min(level - low, high - level)
        step = float(f"{(room if 0 < room < math.inf else abs(level) or 2.5) / 2.5:.2g}")
        assumed = {"shape": "peak", "level": level, "spread": step, "effect": given.get("spread", step)}
    unwanted = {*given, *(["spread"] * (lead.kind == "binary")), *(["effect"] * (given.get("shape") == "flat"))}
    return {key: value for key, value in assumed.items() if key not in unwanted} | (
        {"others": others} if others else {}
    )


def _middling(outcome: Outcome) -> float:
    low, high = limits_of(outcome)
    if math.isfinite(high - low):
        return (low + high) / 2
    return low + 10 if math.isfinite(low) else high - 10 if math.isfinite(high) else 10


def _outside(outcome: Outcome, level: float) -> str | None:
    low, high = limits_of(outcome)
    if low <= level <= high:
        return None
    if outcome.kind == "binary":
        return f"Give the rate of {outcome.name} from 0 to 1, such as 0.4."
    return f"Give a level within the limits of {outcome.name}, {low:g} to {high:g}."


def _lead(guess: Guess, design: Design) -> Faults:
    lead = lead_outcome(design)
    low, high = limits_of(lead)
    if guess.control_level is not None:
        if not design.control:
            yield "control_level", "The design has no control. Leave this out."
        elif fault := _outside(lead, guess.control_level):
            yield "control_level", fault
    if guess.shape == PILOT:
        return
    if guess.replay:
        yield "replay", f"Only data can be replayed. Choose the shape {PILOT}."
    if guess.level is None:
        yield "level", f"Give the average of {lead.name} that you expect."
    elif fault := _outside(lead, guess.level):
        yield "level", fault
    elif guess.level in (low, high):
        yield "level", f"With an average of {guess.level:g}, {lead.name} could never vary. Give one inside its limits."
    elif lead.kind == "number" and (guess.spread or 0) ** 2 >= (room := (guess.level - low) * (high - guess.level)):
        yield "spread", f"With that average and its limits, the spread of {lead.name} is below {room**0.5:.3g}."
    if lead.kind == "number" and guess.spread is None:
        yield "spread", f"Give the standard deviation of {lead.name} among {design.row_noun}s with the same treatment."
    if lead.kind == "binary" and guess.spread is not None:
        yield "spread", "The spread of a yes or no outcome follows from its rate. Leave this out."
    if guess.effect is None and guess.shape != "flat":
        yield "effect", f"Give how far {lead.name} might move from the worst treatment to the best."
    elif (guess.effect or 0) > high - low:
        yield "effect", f"{lead.name} can move by {high - low:g} at most."


def _others(guess: Guess, design: Design) -> Faults:
    outcomes = simulated_outcomes(design)
    others = {outcome.name: outcome for outcome in outcomes if outcome != lead_outcome(design)}
    for name, level in guess.others.items():
        if name not in others:
            yield f"others.{name}", f"'{name}' is not a further outcome of the objective, the guardrail or the cost."
        elif fault := _outside(others[name], level):
            yield f"others.{name}", fault
    for name in others:
        if name not in guess.others and not (guess.shape == PILOT and name in design.needed_outcomes):
            yield f"others.{name}", f"Give the average of {name} that you expect."
    if sum(outcome.kind == "binary" for outcome in outcomes) > MAX_BINARY:
        yield "design", f"A rehearsal can simulate formulas with at most {MAX_BINARY} yes or no outcomes."


def _size(guess: Guess, design: Design) -> Faults:
    rows = guess.rows(design)
    most = min(MAX_ROWS // rows, MAX_DECISIONS // (design.planned_batches or USUAL_BATCHES))
    if rows > MAX_STUDY_ROWS:
        path = "cluster_size" if design.clustered else "design"
        yield path, f"A rehearsal simulates studies of at most {MAX_STUDY_ROWS:,} participants, and this has {rows:,}."
    elif guess.studies > most:
        yield "studies", f"A design of this size can be simulated at most {most:,} times."
