"""The design document: the one place where a study's settings are validated."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, StrictBool, ValidationError, ValidationInfo, field_validator, model_validator

from .specification.agreement import check_agreement
from .specification.fieldwork import (
    Anchor,
    Budget,
    Constraint,
    Control,
    FormulaText,
    Guard,
    Guardrail,
    MenuLimits,
    RosterLayout,
)
from .specification.formula import FormulaError, parse
from .specification.probing import check_objective
from .specification.validation import (
    MAX_FACTORS,
    MAX_PARTICIPANTS,
    DesignError,
    Part,
    Positive,
    Text,
    whole_number,
)
from .specification.variables import Factor, Outcome

__all__ = ["Control", "Design", "DesignError", "Factor", "Objective", "Outcome", "Rule"]

MAX_OUTCOMES = 20
MAX_BATCHES = 50
MAX_ANCHORS = 20
MAX_CONSTRAINTS = 20
MAX_SEED = 2**63 - 1  # fits a database's big integer
DESIGNS_KEPT = 256  # a few megabytes at most
PER_AREA = re.compile(r"(?:/|\bper) ?(?:ha|hectare|ac|acre|plot)\b|\b(?:ha|ac|acre)(?:-1|⁻¹)", re.IGNORECASE)

Size = Annotated[int, whole_number(1, MAX_PARTICIPANTS)]


class Objective(Part):
    goal: Literal["maximise", "minimise"] = "maximise"
    formula: FormulaText | None = None
    name: Text | None = None  # this and the unit only label what is shown
    unit: Text | None = None


class Rule(Part):
    name: Literal["pooled", "classic"] = "pooled"
    preset: Literal["authors"] | None = None
    noise: Positive | None = None
    lipschitz: Positive | None = None
    max_batches: Annotated[int, whole_number(1, MAX_BATCHES - 1)] | None = None

    @field_validator("preset", "noise", "lipschitz", "max_batches")
    @classmethod
    def _classic_only(cls, value: Any, info: ValidationInfo) -> Any:
        if value is not None and info.data.get("name") == "pooled":
            raise ValueError("Only the classic rule takes this setting.")
        if value is not None and info.data.get("preset") and info.field_name != "max_batches":
            raise ValueError("The preset fixes this. Give one or the other.")
        return value


class Design(Part):
    # A field's validator sees the valid fields above it, so that one fault does not hide the others.
    name: Text = ""
    factors: Annotated[tuple[Factor, ...], Field(min_length=1, max_length=MAX_FACTORS)]
    outcomes: Annotated[tuple[Outcome, ...], Field(min_length=1, max_length=MAX_OUTCOMES)]
    control: Control | None = None
    objective: Objective = Objective()
    rule: Rule = Rule()
    batches: Annotated[tuple[Size, ...], Field(min_length=1, max_length=MAX_BATCHES)] | None = None
    participants: Size | None = None
    seed: Annotated[int, whole_number(0, MAX_SEED)] | None = None
    menu: MenuLimits | None = None
    anchors: Annotated[tuple[Anchor, ...], Field(max_length=MAX_ANCHORS)] = ()
    roster: RosterLayout | None = None
    constraints: Annotated[tuple[Constraint, ...], Field(max_length=MAX_CONSTRAINTS)] = ()
    guardrail: Guardrail | None = None
    budget: Budget | None = None
    confirmation: Annotated[int, whole_number(2, MAX_PARTICIPANTS)] | None = None
    record_delivered: StrictBool = False
    tolerance: Positive | None = None  # the least difference in the objective that matters

    @classmethod
    def from_dict(cls, document: Any) -> "Design":
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise DesignError.explaining(error) from None

    @staticmethod
    def from_stored(document: Mapping[str, Any]) -> "Design":
        """Checked once in each process, since trying long formulas would otherwise slow every page of a study."""
        return _from_json(json.dumps(document))

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True, exclude_none=True)

    @property
    def digest(self) -> str:
        """The SHA-256 hash of the document, with its keys sorted."""
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()

    def changed(self, changes: Mapping[str, Any]) -> "Design":
        """With these keys replaced, and without those set to None."""
        document = self.to_dict() | dict(changes)
        return self.from_dict({key: value for key, value in document.items() if value is not None})

    def with_seed(self, seed: int) -> "Design":
        return self.changed({"seed": seed})

    @property
    def total(self) -> int:
        """Participants, or clusters if there are any."""
        return self.participants or sum(self.sizes)

    @property
    def sizes(self) -> tuple[int, ...]:
        """Of the batches, the confirmation included. Empty under the classic rule, which sizes its own."""
        return (*(self.batches or ()), *([self.confirmation] if self.confirmation else []))

    @property
    def planned_batches(self) -> int | None:
        return len(self.sizes) or None

    def confirms(self, batch: int) -> bool:
        """Whether this batch, counted from 1, is the confirmation."""
        return bool(self.confirmation) and batch == self.planned_batches

    @property
    def clustered(self) -> bool:
        return bool(self.roster and self.roster.cluster)

    @property
    def row_noun(self) -> str:
        """What a row of a sheet is called. A study that applies or measures an amount per hectare has plots."""
        units = [part.unit for part in self.factors] + [part.unit for part in self.outcomes]
        return "plot" if any(PER_AREA.search(unit) for unit in units if unit) else "participant"

    @property
    def size_noun(self) -> str:
        """What a batch's size counts."""
        return "cluster" if self.clustered else self.row_noun

    @property
    def fixed(self) -> tuple[Anchor, ...]:
        """What every batch plays besides its adaptive treatments: the anchors, then the control."""
        return (*self.anchors, *([self.control] if self.control else []))

    @property
    def adaptive_share(self) -> float:
        return 1 - sum(fixed.share for fixed in self.fixed)

    @property
    def replicates(self) -> int:
        """The least number of units for each entry of a menu; 0 if there is none."""
        return (self.menu and self.menu.replicates) or 0

    @property
    def least_batch(self) -> int:
        """The smallest batch that gives their replicates to two adaptive treatments and to every fixed one."""
        smallest = min([self.adaptive_share / 2, *(fixed.share for fixed in self.fixed)])
        return max(math.ceil(round(self.replicates / smallest, 7)), 1)

    @property
    def guard(self) -> Guard | None:
        return Guard.of(self.guardrail) if self.guardrail else None

    @property
    def delivered(self) -> tuple[Outcome, ...]:
        """For each factor, where the value that was delivered is recorded, if it is."""
        recorded = self.factors if self.record_delivered else ()
        return tuple(Outcome.model_construct(name=f"delivered_{part.name}", unit=part.unit) for part in recorded)

    @property
    def measures(self) -> tuple[Outcome, ...]:
        """All that an upload may record of a row."""
        return (*self.outcomes, *self.delivered)

    def completed(self, outcomes: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The outcomes, with 0 for each blank that a skipped question explains."""
        completed = dict(outcomes)
        gates = {outcome.name: outcome.zero_when for outcome in self.outcomes if outcome.zero_when}
        for name, gate in [*gates.items()] * len(gates):  # repeated, since one skip can lead to another
            if gate in completed:
                given = completed.get(name, np.nan)
                completed[name] = np.where(np.isnan(given) & (completed[gate] == 0), 0.0, given)
        return completed

    @property
    def goal(self) -> str:
        return self.objective.goal

    @property
    def sign(self) -> int:
        """What to multiply the objective by so that more is better."""
        return 1 if self.goal == "maximise" else -1

    @property
    def formula(self) -> str:
        return self.objective.formula or self.outcomes[0].name

    @property
    def needed_outcomes(self) -> tuple[str, ...]:
        used = parse(self.formula).names + (parse(self.guard.formula).names if self.guard else ())
        return tuple(outcome.name for outcome in self.outcomes if outcome.name in used)

    @property
    def control_treatment(self) -> np.ndarray | None:
        if self.control is None:
            return None
        return np.array([self.control.treatment[factor.name] for factor in self.factors], dtype=float)

    def objective_values(self, treatments: np.ndarray, outcomes: Mapping[str, np.ndarray]) -> np.ndarray:
        """(n,) values for (n, d) treatments: NaN where a needed outcome is missing or the result is not finite."""
        columns = {factor.name: treatments[:, k] for k, factor in enumerate(self.factors)}
        blank = np.broadcast_to(np.nan, len(treatments))
        return parse(self.formula)(columns | {name: outcomes.get(name, blank) for name in self.needed_outcomes})

    @model_validator(mode="after")
    def _parts_agree(self) -> "Design":
        check_agreement(self)
        return self

    @field_validator("factors", "outcomes")
    @classmethod
    def _distinct_names(cls, parts: Sequence[Factor | Outcome], info: ValidationInfo) -> Sequence[Factor | Outcome]:
        taken = {factor.name.casefold() for factor in info.data.get("factors", ())}
        errors = {}
        for index, part in enumerate(parts):
            if part.name.casefold() in taken:
                errors[f"{index}.name"] = f"Another factor or outcome is called '{part.name}'. Choose another name."
            taken.add(part.name.casefold())
        if errors:
            raise DesignError(errors)
        return parts

    @field_validator("control")
    @classmethod
    def _names_every_factor(cls, control: Control | None, info: ValidationInfo) -> Control | None:
        if control is None or "factors" not in info.data:
            return control
        names, given = [factor.name for factor in info.data["factors"]], control.treatment
        errors = {f"treatment.{name}": f"Give the control's {name}." for name in names if name not in given}
        errors |= {f"treatment.{name}": f"'{name}' is not a factor." for name in given if name not in names}
        if errors:
            raise DesignError(errors)
        return control

    @field_validator("objective")
    @classmethod
    def _has_values(cls, objective: Objective, info: ValidationInfo) -> Objective:
        if objective.formula and {"factors", "outcomes"} <= info.data.keys():
            control = info.data.get("control")
            treatment = control.treatment if control else None
            try:
                check_objective(parse(objective.formula), info.data["factors"], info.data["outcomes"], treatment)
            except FormulaError as error:
                raise DesignError({"formula": str(error)}) from None
        return objective

    @field_validator("batches")
    @classmethod
    def _sized_for_pooled(cls, batches: tuple[int, ...] | None, info: ValidationInfo) -> tuple[int, ...] | None:
        rule = info.data.get("rule")
        if rule and rule.name == "pooled" and batches is None:
            raise ValueError("Give the size of each batch.")
        if rule and rule.name == "classic" and batches is not None:
            raise ValueError("The classic rule sizes its own batches. Give the number of participants instead.")
        if batches and sum(batches) > MAX_PARTICIPANTS:
            raise ValueError(f"A study can have at most {MAX_PARTICIPANTS:,} participants.")
        return batches

    @field_validator("participants")
    @classmethod
    def _sized_for_classic(cls, participants: int | None, info: ValidationInfo) -> int | None:
        rule = info.data.get("rule")
        if rule and rule.name == "classic" and participants is None:
            raise ValueError("Give the number of participants. The classic rule divides them into batches.")
        if rule and rule.name == "pooled" and participants is not None:
            raise ValueError("Only the classic rule takes a number of participants. Give the batches' sizes instead.")
        return participants


@lru_cache(maxsize=DESIGNS_KEPT)
def _from_json(document: str) -> Design:
    return Design.from_dict(json.loads(document))
