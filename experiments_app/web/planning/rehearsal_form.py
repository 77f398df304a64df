"""The rough guess that a rehearsal starts from, asking only what this design needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django import forms
from django.http import QueryDict

from experiments_app.engine.design import Design, Outcome
from experiments_app.engine.rehearsal.guess import PILOT, SHAPES, Guess, lead_outcome, simulated_outcomes
from experiments_app.prose.figures import labelled, objective_name, objective_unit
from experiments_app.web.forms import optional
from experiments_app.web.number_fields import NumberField, PercentField, WholeField, typed

OF_THE_OUTCOME = ("level", "spread", "effect", "control_level")


class GuessForm(forms.Form):
    """Each field is named by its path in the guess. The engine alone says which may be left blank."""

    use_required_attribute = False

    def __init__(
        self, data: QueryDict | None, design: Design, last: Mapping[str, Any], *, pilot: bool, roster: bool
    ) -> None:
        super().__init__(data)
        self.outcome = lead_outcome(design)
        others = [each for each in simulated_outcomes(design) if each != self.outcome]
        shapes = ({PILOT: "As in the pilot’s data"} if pilot else {}) | SHAPES
        self.fields = {
            "shape": forms.ChoiceField(label="Shape of the response", choices=shapes.items(), widget=forms.RadioSelect),
            **_outcome_fields(design, self.outcome),
            **{f"others.{other.name}": _level(other, f"Average {other.name}") for other in others},
            **_fieldwork_fields(design, roster),
        }
        given = dict(last) | {f"others.{name}": level for name, level in last.get("others", {}).items()}
        self.initial = {name: self._shown(name, given[name]) for name in self.fields if given.get(name) is not None}
        if self.initial.get("shape") not in shapes:
            self.initial["shape"] = PILOT if pilot else _likely_shape(design, self.outcome)

    @property
    def about_outcome(self) -> list[forms.BoundField]:
        return [field for field in self if field.name in OF_THE_OUTCOME or field.name.startswith("others.")]

    @property
    def about_fieldwork(self) -> list[forms.BoundField]:
        elsewhere = {"shape", *(field.name for field in self.about_outcome)}
        return [field for field in self if field.name not in elsewhere]

    @property
    def guess(self) -> dict[str, Any]:
        guess: dict[str, Any] = {}
        for name, value in self.cleaned_data.items():
            if value is not None:
                group, _, key = name.rpartition(".")
                (guess.setdefault(group, {}) if group else guess)[key] = value
        return guess

    def add_faults(self, faults: Mapping[str, str]) -> None:
        for path, sentence in faults.items():
            self.add_error(path if path in self.fields else None, sentence)

    def _shown(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            return value
        return float(value) if isinstance(self.fields[name], PercentField) else typed(value)


class RateField(PercentField):
    """Says what is wrong in percentages, where the engine would speak of shares."""

    def read(self, text: str) -> float:
        if not 0 <= (share := super().read(text)) < 1:
            raise forms.ValidationError("Give a percentage from 0 to below 100.")
        return share


def _likely_shape(design: Design, outcome: Outcome) -> str:
    """A price or a cost in the formula is worth a study only if the outcome pulls the other way."""
    lowest, highest = np.array([factor.bounds for factor in design.factors]).T
    outcomes = dict.fromkeys(design.needed_outcomes, np.ones(4)) | {outcome.name: np.array([1, 1, 1, 0.5])}
    middle = (lowest + highest) / 2
    low, high, more, less = design.objective_values(np.array([lowest, highest, middle, middle]), outcomes)
    pull = np.sign(high - low) * np.sign(more - less)
    return "falling" if pull > 0 else "rising" if pull < 0 else "peak"


def _level(outcome: Outcome, label: str, hint: str = "", help_text: str = "") -> forms.Field:
    if outcome.kind == "binary":
        return optional(labelled(label, "%"), RateField, hint, help_text)
    return optional(labelled(label, outcome.unit), NumberField, hint, help_text)


def _outcome_fields(design: Design, outcome: Outcome) -> dict[str, forms.Field]:
    moved = "From the worst treatment to the best."
    if outcome.kind == "binary":
        fields = {
            "level": _level(outcome, "Typical rate", "e.g. 40", "The share of yeses, over all the treatments."),
            "effect": optional("Effect (percentage points)", RateField, "e.g. 15", moved),
        }
    else:
        fields = {
            "level": _level(outcome, "Average", help_text="Over all the treatments."),
            "spread": _level(outcome, "Spread", help_text="The standard deviation under one treatment."),
            "effect": _level(outcome, "Effect", help_text=moved),
        }
    if design.control:
        fields["control_level"] = _level(outcome, "Under the control", "optional")
    return fields


def _fieldwork_fields(design: Design, roster: bool) -> dict[str, forms.Field]:
    fields = {"non_response": optional("Missing (%)", RateField, "0", "Rows that get no result.")}
    if design.clustered:
        fields["icc"] = optional("Intra-cluster correlation", NumberField, "0", "Often 0.01 to 0.2.")
    if design.clustered and not roster:
        fields["cluster_size"] = optional(
            "Units in a cluster", WholeField, str(Guess().cluster_size), "Until the roster is uploaded."
        )
    fields["weeks_per_batch"] = optional("Weeks per batch", NumberField, "optional", "From sheet to results.")
    fields["tolerance"] = optional(
        labelled("Difference that matters", objective_unit(design)),
        NumberField,
        "optional",
        "Write 5 percentage points as 0.05." if _is_rate(design) else f"In the average of {objective_name(design)}.",
    )
    return fields


def _is_rate(design: Design) -> bool:
    return any(outcome.name == design.formula and outcome.kind == "binary" for outcome in design.outcomes)
