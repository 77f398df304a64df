"""Choosing a roster's columns from the headers of its file."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from experiments_app.engine import Design, DesignError


class LayoutForm(forms.Form):
    """Once valid, `layout` is the design's `roster`."""

    id = forms.ChoiceField(label="Id", help_text="Names each person, household or plot.")
    stratum = forms.ChoiceField(label="Stratum", required=False, help_text="Treatments are balanced within each.")
    cluster = forms.ChoiceField(
        label="Cluster", required=False, help_text="Shares one treatment. Batch sizes then count clusters."
    )
    wave = forms.ChoiceField(label="Wave", required=False, help_text="The number of each unit’s batch.")
    covariates = forms.MultipleChoiceField(
        label="Covariates",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Numbers measured beforehand. Those that predict the outcome reduce its noise.",
    )
    carry = forms.MultipleChoiceField(
        label="Also show on sheets",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="What the field team needs to find each unit. No other column is kept.",
    )
    reusable = forms.BooleanField(label="Units can be used again in later batches, as plots can", required=False)

    def __init__(self, design: Design, header: Sequence[str], data: QueryDict | None = None) -> None:
        super().__init__(data, initial=_in_header(design.to_dict().get("roster", {}), header))
        self.design = design
        options = [(label, label) for label in header]
        for name, field in self.fields.items():
            if isinstance(field, forms.MultipleChoiceField):
                field.choices = options
            elif isinstance(field, forms.ChoiceField):
                field.choices = [("", "Choose a column" if name == "id" else "None"), *options]

    def clean(self) -> None:
        if self.errors:
            return
        self.layout = {key: value for key, value in self.cleaned_data.items() if value}
        try:
            self.design.changed({"roster": self.layout})
        except DesignError as error:
            for path, text in error.errors.items():
                name = path.removeprefix("roster.").partition(".")[0]
                self.add_error(name if name in self.fields else None, text)

    def columns(self) -> list[str]:
        """Those chosen, besides the id."""
        given = self.cleaned_data
        return [
            *filter(None, [given["stratum"], given["cluster"], given["wave"]]),
            *given["covariates"],
            *given["carry"],
        ]


def _in_header(layout: dict[str, Any], header: Sequence[str]) -> dict[str, Any]:
    """The layout with its columns spelt as this file spells them."""
    labels = {label.casefold(): label for label in header}

    def respelt(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(respelt, value))
        return labels.get(value.casefold(), value) if isinstance(value, str) else value

    return {key: respelt(value) for key, value in layout.items()}
