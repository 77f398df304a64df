"""The design form's fields, each under its path in the document."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms

from experiments_app.web.forms import box, optional
from experiments_app.web.number_fields import NumberField, NumberListField, PercentField, TypedField, WholeField


class KeptField(TypedField):
    """A part of the document that is chosen on another page, and passes through this form as JSON."""

    widget = forms.HiddenInput

    def read(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise forms.ValidationError("The form was damaged on its way. Open it again.") from None


def menu(label: str, choices: Mapping[str, str], **options: Any) -> forms.Field:
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False, **options)


def factor_fields() -> dict[str, forms.Field]:
    return {
        "name": box("Name", hint="e.g. price"),
        "unit": optional("Unit", hint="optional"),
        "kind": menu("Can be", {"range": "Within a range", "values": "One of a list"}),
        "low": box("From", NumberField),
        "high": box("To", NumberField),
        "step": optional("In steps of", NumberField, "any"),
        "scale": menu("Scale", {"linear": "Linear", "log": "Logarithmic"}),
        "values": box("Values", NumberListField, "e.g. 0, 5, 10, 20", help_text="From lowest to highest."),
        "control": box("Control", NumberField),
    }


def outcome_fields() -> dict[str, forms.Field]:
    return {
        "name": box("Name", hint="e.g. bought"),
        "kind": menu("Recorded as", {"number": "A number", "binary": "Yes or no (1 or 0)"}),
        "unit": optional("Unit", hint="optional"),
        "low": optional("Least possible", NumberField, "optional"),
        "high": optional("Most possible", NumberField, "optional"),
        "zero_when": optional(
            "A blank is 0 when this outcome is 0",
            hint="e.g. took_up",
            help_text="For a question that the survey skips.",
        ),
        "winsorise_low": optional("Raise lower values to", NumberField, "no floor"),
        "winsorise_high": optional("Cut higher values to", NumberField, "no ceiling"),
    }


def study_fields() -> dict[str, forms.Field]:
    return {
        "name": optional("Name of the study"),
        "objective.goal": menu("Goal", {"maximise": "Maximise", "minimise": "Minimise"}),
        "objective.formula": optional(
            "Outcome or formula",
            hint="the first outcome",
            help_text="With a unit cost of 3.5, profit is bought * (price - 3.5).",
        ),
        "objective.name": optional("Call it", hint="e.g. profit"),
        "objective.unit": optional("Measured in", hint="e.g. $"),
        "tolerance": optional("Difference that matters", NumberField, "optional"),
        "plan": menu("Batch sizes", {"equal": "Equal", "growing": "Growing", "typed": "Type each size"}),
        "participants": box("Participants in all", WholeField, help_text="A reused plot counts each time."),
        "batch_count": box("Number of batches", WholeField),
        "batches": box("Size of each batch", NumberListField, "e.g. 200, 400, 400"),
        "control.used": forms.BooleanField(label="Run a control arm in every batch", required=False),
        "control.share": box("Control’s share (%)", PercentField, "e.g. 15"),
        "rule.name": menu("Rule", {"pooled": "Pooled (recommended)", "classic": "Classic, as published"}),
        "rule.preset": menu("Constants", {"": "From noise and slope", "authors": "The authors’ own"}),
        "rule.noise": optional("Noise", NumberField, "1", help_text="The objective’s standard deviation."),
        "rule.lipschitz": optional(
            "Lipschitz constant", NumberField, "1", help_text="Steepest change over a full range."
        ),
        "rule.max_batches": optional("Most batches", WholeField, "no limit", help_text="Before the clean-up batch."),
        "seed": optional(
            "Seed",
            WholeField,
            "drawn at launch",
            help_text="The same design, seed and results give the same treatments.",
        ),
    }


def anchor_fields(factors: int) -> dict[str, forms.Field]:
    levels = {str(index): box(f"Factor {index + 1}", NumberField) for index in range(factors)}
    return levels | {"share": box("Share (%)", PercentField, "e.g. 10")}


def fieldwork_fields() -> dict[str, forms.Field]:
    return {
        "menu.most": optional(
            "Most treatments in a batch", WholeField, "no cap", help_text="Besides the control and any anchors."
        ),
        "menu.replicates": optional(
            "Least replicates", WholeField, "any", help_text="Participants or clusters on each treatment."
        ),
        "constraints": forms.CharField(
            label="Every treatment must satisfy",
            required=False,
            widget=forms.Textarea({"rows": 2, "placeholder": "e.g. nitrogen + phosphorus <= 400"}),
            help_text="One condition a line. What breaks one is never assigned or recommended.",
        ),
        "guardrail": optional(
            "Guardrail",
            hint="e.g. defaulted <= 0.1",
            help_text="A limit on the average of another outcome. The study seeks the best treatment that meets it.",
        ),
        "budget.cost": optional("Cost of one participant", hint="e.g. 2 + incentive * collected"),
        "budget.total": optional("Budget", NumberField, "no limit"),
        "budget.unit": optional("Currency", hint="optional"),
        "confirmation": optional(
            "Size of a confirmation batch",
            WholeField,
            "none",
            help_text="An extra last batch that plays the recommendation against the control.",
        ),
        "record_delivered": forms.BooleanField(label="Record the treatment that was really delivered", required=False),
        "roster": KeptField(label="Roster", required=False),
    }
