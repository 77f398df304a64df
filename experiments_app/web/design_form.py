"""The design form. It reads what was typed; whether that is a design is for the engine to say."""

from collections.abc import Mapping
from typing import Any

from django import forms

from experiments_app.engine import Design, DesignError
from experiments_app.engine.design import MAX_BATCHES, MAX_FACTORS, MAX_OUTCOMES

from .design_entries import Entries, row_count, to_document
from .number_fields import NumberField, NumberListField, PercentField, WholeField

ROW_LIMITS = {"factors": MAX_FACTORS, "outcomes": MAX_OUTCOMES}


def _box(label: str, kind: type[forms.CharField] = forms.CharField, hint: str = "", **options: Any) -> forms.Field:
    widget = forms.TextInput({"placeholder": hint} if hint else {})
    return kind(label=label, widget=widget, error_messages={"required": "Fill this in."}, **options)


def _menu(label: str, choices: Mapping[str, str], **options: Any) -> forms.Field:
    return forms.ChoiceField(label=label, choices=list(choices.items()), required=False, **options)


def _factor_fields() -> dict[str, forms.Field]:
    return {
        "name": _box("Name", hint="e.g. price"),
        "unit": _box("Unit", hint="optional", required=False),
        "kind": _menu("Can be", {"range": "Within a range", "values": "One of a list"}),
        "low": _box("From", NumberField),
        "high": _box("To", NumberField),
        "step": _box("In steps of", NumberField, "any", required=False),
        "scale": _menu("Scale", {"linear": "Linear", "log": "Logarithmic"}),
        "values": _box("Values", NumberListField, "e.g. 0, 5, 10, 20", help_text="From lowest to highest."),
        "control": _box("Control", NumberField),
    }


def _outcome_fields() -> dict[str, forms.Field]:
    return {
        "name": _box("Name", hint="e.g. bought"),
        "kind": _menu("Recorded as", {"number": "A number", "binary": "Yes or no (1 or 0)"}),
        "unit": _box("Unit", hint="optional", required=False),
        "low": _box("Least possible", NumberField, "optional", required=False),
        "high": _box("Most possible", NumberField, "optional", required=False),
    }


def _study_fields() -> dict[str, forms.Field]:
    return {
        "name": _box("Name of the study", required=False),
        "objective.goal": _menu("Goal", {"maximise": "Maximise", "minimise": "Minimise"}),
        "objective.formula": _box(
            "Outcome or formula",
            hint="the first outcome",
            required=False,
            help_text="Use the names above, as in bought * (price - 3.5).",
        ),
        "plan": _menu("Batch sizes", {"equal": "Equal", "growing": "Growing", "typed": "Type each size"}),
        "participants": _box("Participants in all", WholeField),
        "batch_count": _box("Number of batches", WholeField),
        "batches": _box("Size of each batch", NumberListField, "e.g. 200, 400, 400"),
        "control.used": forms.BooleanField(label="Run a control arm in every batch", required=False),
        "control.share": _box("Share of each batch (%)", PercentField, "e.g. 15"),
        "rule.name": _menu("Rule", {"pooled": "Pooled (recommended)", "classic": "Classic, as published"}),
        "rule.preset": _menu("Constants", {"": "From noise and slope", "authors": "The authors’ own"}),
        "rule.noise": _box("Noise", NumberField, "1", required=False, help_text="The objective’s standard deviation."),
        "rule.lipschitz": _box(
            "Lipschitz constant", NumberField, "1", required=False, help_text="Steepest change over a full range."
        ),
        "rule.max_batches": _box(
            "Most batches", WholeField, "no limit", required=False, help_text="Before the clean-up batch."
        ),
        "seed": _box(
            "Seed",
            WholeField,
            "drawn at launch",
            required=False,
            help_text="The same design, seed and results give the same treatments.",
        ),
    }


class DesignForm(forms.Form):
    """Holds as many factors and outcomes as its entries do. Once valid, `design` is the result."""

    use_required_attribute = False
    design: Design

    def __init__(self, entries: Entries, *, bound: bool = False) -> None:
        super().__init__(entries if bound else None, initial=entries)
        self.counts = {group: min(max(row_count(entries, group), 1), most) for group, most in ROW_LIMITS.items()}
        self.fields.update(_study_fields())
        for group, fields in (("factors", _factor_fields), ("outcomes", _outcome_fields)):
            for index in range(self.counts[group]):
                self.fields.update({f"{group}.{index}.{key}": field for key, field in fields().items()})

    def parts(self) -> dict[str, Any]:
        """The fields nested as the document is, since a template cannot look up a name with a dot in it."""
        parts: dict[str, Any] = {group: [{} for _ in range(count)] for group, count in self.counts.items()}
        for field in self:
            match field.name.split("."):
                case [group, index, key]:
                    parts[group][int(index)][key] = field
                case [part, key]:
                    parts.setdefault(part, {})[key] = field
                case _:
                    parts[field.name] = field
        return parts

    def room(self) -> dict[str, bool]:
        return {group: count < ROW_LIMITS[group] for group, count in self.counts.items()}

    def with_row(self, group: str) -> "DesignForm":
        """The same entries, unchecked, with one more factor or outcome and the cursor in it."""
        name = f"{group}.{row_count(self.initial, group)}.name"
        form = DesignForm({**self.initial, name: ""})
        if name in form.fields:
            form.fields[name].widget.attrs["autofocus"] = True
        return form

    def without_row(self, row: str) -> "DesignForm":
        """The same entries, unchecked, less a row such as "factors.1"."""
        entries = {name: value for name, value in self.initial.items() if not name.startswith(tuple(ROW_LIMITS))}
        for group, count in self.counts.items():
            kept = [f"{group}.{index}." for index in range(count) if f"{group}.{index}" != row]
            for index, prefix in enumerate(kept):
                names = [name for name in self.initial if name.startswith(prefix)]
                entries |= {f"{group}.{index}.{name.removeprefix(prefix)}": self.initial[name] for name in names}
        return DesignForm(entries)

    def clean_batch_count(self) -> int:
        if not 1 <= (count := self.cleaned_data["batch_count"]) <= MAX_BATCHES:
            raise forms.ValidationError(f"Choose 1 to {MAX_BATCHES} batches.")
        return count

    def clean(self) -> None:
        for name in self._hidden():
            self.errors.pop(name, None)
            self.cleaned_data.pop(name, None)
        if self.errors:
            return
        try:
            self.design = Design.from_dict(to_document(self.cleaned_data))
        except DesignError as error:
            for field, text in dict.fromkeys((self._field_at(path), text) for path, text in error.errors.items()):
                self.add_error(field, text)

    def _hidden(self) -> set[str]:
        """Fields that the choices made put out of sight. What was left in them does not count."""
        chosen = self.data.get
        hidden = set()
        for index in range(self.counts["factors"]):
            keys = ["low", "high", "step"] if chosen(f"factors.{index}.kind") == "values" else ["values"]
            hidden |= {f"factors.{index}.{key}" for key in keys}
        for index in range(self.counts["outcomes"]):
            if chosen(f"outcomes.{index}.kind") == "binary":
                hidden |= {f"outcomes.{index}.low", f"outcomes.{index}.high"}
        if not chosen("control.used"):
            hidden |= {"control.share", *(f"factors.{index}.control" for index in range(self.counts["factors"]))}
        if chosen("rule.name") == "classic":
            hidden |= {"plan", "batch_count", "batches"}
            return hidden | ({"rule.noise", "rule.lipschitz"} if chosen("rule.preset") else set())
        hidden |= {"rule.preset", "rule.noise", "rule.lipschitz", "rule.max_batches"}
        return hidden | ({"participants", "batch_count"} if chosen("plan") == "typed" else {"batches"})

    def _field_at(self, path: str) -> str | None:
        """The visible field nearest to a path in the document; None puts the error above the form."""
        if path.startswith("control.treatment"):
            names = [self.data.get(f"factors.{index}.name", "").strip() for index in range(self.counts["factors"])]
            name = path.removeprefix("control.treatment.")
            return f"factors.{names.index(name) if name in names else 0}.control"
        hidden = self._hidden()
        if path.startswith("batches") and "batches" in hidden:
            return "participants"
        path = {"objective": "objective.formula", "control": "control.share"}.get(path, path)
        while path:
            for name in (path, f"{path}.name"):
                if name in self.fields and name not in hidden:
                    return name
            path = path.rpartition(".")[0]
        return None
