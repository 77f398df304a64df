"""The design form. It reads what was typed; whether that is a design is for the engine to say."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

from django import forms

from experiments_app.engine import Design, DesignError
from experiments_app.engine.design import MAX_ANCHORS, MAX_BATCHES, MAX_FACTORS, MAX_OUTCOMES

from .design_entries import ROW_KEYS, Entries, row_count, to_document
from .design_fields import anchor_fields, factor_fields, fieldwork_fields, outcome_fields, study_fields

ROW_LIMITS = {"factors": MAX_FACTORS, "outcomes": MAX_OUTCOMES, "anchors": MAX_ANCHORS}
# Where a fault in a whole part of the document is shown.
WHOLE_PARTS = {"objective": "objective.formula", "menu": "menu.most", "budget": "budget.cost", "anchors": "anchors.0"}


class DesignForm(forms.Form):
    """Holds as many factors, outcomes and anchors as its entries do. Once valid, `design` is the result."""

    use_required_attribute = False
    design: Design

    def __init__(self, entries: Entries, *, bound: bool = False) -> None:
        super().__init__(entries if bound else None, initial=entries)
        self.counts = {group: min(row_count(entries, group), most) for group, most in ROW_LIMITS.items()}
        self.counts |= {group: max(self.counts[group], 1) for group in ("factors", "outcomes")}
        self.fields.update(study_fields() | fieldwork_fields())
        if self.clustered():
            self.fields["participants"].label = "Clusters in all"
        anchors = partial(anchor_fields, self.counts["factors"])
        for group, fields in (("factors", factor_fields), ("outcomes", outcome_fields), ("anchors", anchors)):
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
        for anchor in parts["anchors"]:
            anchor["levels"] = [(factor, anchor[str(index)]) for index, factor in enumerate(parts["factors"])]
        return parts

    def has_fieldwork(self) -> bool:
        names = fieldwork_fields().keys() - {"roster"}
        return bool(self.counts["anchors"]) or any(self[name].value() or self[name].errors for name in names)

    def clustered(self) -> bool:
        return '"cluster": "' in (self["roster"].value() or "")

    def to_do(self) -> list[str]:
        """A line for each fault, with the blanks of one factor, outcome or anchor on one line."""
        blanks, faults = defaultdict(list), [str(error) for error in self.non_field_errors()]
        for field in self:
            group, *index = field.name.split(".")[:-1] or [""]
            row = f"{group[:-1].capitalize()} {int(index[0]) + 1}: " if index else ""
            if self.has_error(field.name, "required"):
                blanks[row].append(str(field.label).lower())
            else:
                faults += [f"{row}{field.label}. {error}" for error in field.errors]
        rows = sorted(blanks, key=lambda row: not row)  # as on the page, where factors and outcomes come first
        return [f"{row}{', '.join(blanks[row])}".capitalize() for row in rows] + faults

    def room(self) -> dict[str, bool]:
        return {group: count < ROW_LIMITS[group] for group, count in self.counts.items()}

    def with_row(self, group: str) -> "DesignForm":
        """The same entries, unchecked, with one more row in a group and the cursor in it."""
        row = f"{group}.{self.counts[group]}."
        form = DesignForm({**self.initial, row + ROW_KEYS[group]: ""})
        if first := next((name for name in form.fields if name.startswith(row)), None):
            form.fields[first].widget.attrs["autofocus"] = True
        return form

    def without_row(self, row: str) -> "DesignForm":
        """The same entries, unchecked, less a row such as "factors.1"."""
        entries = {name: value for name, value in self.initial.items() if not name.startswith(tuple(ROW_LIMITS))}
        for group, count in self.counts.items():
            kept = [f"{group}.{index}." for index in range(count) if f"{group}.{index}" != row]
            for index, prefix in enumerate(kept):
                names = [name for name in self.initial if name.startswith(prefix)]
                entries |= {f"{group}.{index}.{name.removeprefix(prefix)}": self.initial[name] for name in names}
        factors = [index for index in range(self.counts["factors"]) if f"factors.{index}" != row]
        for anchor in range(row_count(entries, "anchors")):
            levels = [entries.pop(f"anchors.{anchor}.{index}", "") for index in range(self.counts["factors"])]
            entries |= {f"anchors.{anchor}.{new}": levels[old] for new, old in enumerate(factors)}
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
            self.place(error)

    def place(self, error: DesignError) -> None:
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
                hidden |= {f"outcomes.{index}.{key}" for key in ("low", "high", "winsorise_low", "winsorise_high")}
        if not chosen("control.used"):
            hidden |= {"control.share", *(f"factors.{index}.control" for index in range(self.counts["factors"]))}
        if chosen("rule.name") == "classic":
            hidden |= {"plan", "batch_count", "batches"}
            return hidden | ({"rule.noise", "rule.lipschitz"} if chosen("rule.preset") else set())
        hidden |= {"rule.preset", "rule.noise", "rule.lipschitz", "rule.max_batches"}
        return hidden | ({"participants", "batch_count"} if chosen("plan") == "typed" else {"batches"})

    def _field_at(self, path: str) -> str | None:
        """The visible field nearest to a path in the document; None puts the error above the form."""
        if fixed := re.fullmatch(r"(control|anchors\.\d+)\.treatment\.?(.*)", path):
            names = [self.data.get(f"factors.{index}.name", "").strip() for index in range(self.counts["factors"])]
            index = names.index(fixed[2]) if fixed[2] in names else 0
            return f"factors.{index}.control" if fixed[1] == "control" else f"{fixed[1]}.{index}"
        if path.startswith("roster"):
            return None
        hidden = self._hidden()
        if path.startswith("batches") and "batches" in hidden:
            return "participants"
        path = re.sub(r"\.winsorise(?:\.(low|high))?$", lambda end: f".winsorise_{end[1] or 'high'}", path)
        path = WHOLE_PARTS.get(path, path)
        while path:
            for name in (path, f"{path}.name", f"{path}.share"):
                if name in self.fields and name not in hidden:
                    return name
            path = path.rpartition(".")[0]
        return None
