"""Choosing a roster's columns from the headers of its file."""

import re
from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from experiments_app.engine import Design, DesignError

# Headings that say what a column is for. They only fill in the menus, which are shown before anything is read.
TELLING = {
    "id": re.compile(r"(.*[ _])?id|hhid|plot([ _]?(no\.?|number))?", re.IGNORECASE),
    "stratum": re.compile(r"block|stratum|strata|rep(licate)?", re.IGNORECASE),
}


class LayoutForm(forms.Form):
    """Once valid, `layout` is the design's `roster`."""

    id = forms.ChoiceField(label="Id", help_text="Names each person, household or plot.")
    stratum = forms.ChoiceField(
        label="Stratum", required=False, help_text="A block or district. Treatments are balanced within each."
    )
    cluster = forms.ChoiceField(
        label="Cluster", required=False, help_text="A village or class that shares one treatment."
    )
    wave = forms.ChoiceField(label="Wave", required=False, help_text="Each unit’s batch, if you have chosen it.")
    covariates = forms.MultipleChoiceField(
        label="Covariates",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Numbers measured beforehand, such as last year’s outcome. They reduce the noise.",
    )
    carry = forms.MultipleChoiceField(
        label="Also show on sheets",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="What the field team needs to find each unit. No other column is kept.",
    )
    reusable = forms.BooleanField(label="Use the same units again in later batches, as with plots", required=False)

    def __init__(self, design: Design, header: Sequence[str], data: QueryDict | None = None) -> None:
        layout = design.to_dict().get("roster")
        super().__init__(data, initial=_in_header(layout, header) if layout else _proposed(header))
        self.design = design
        options = [(label, label) for label in header]
        for name, field in self.fields.items():
            if isinstance(field, forms.MultipleChoiceField):
                field.choices = options
            elif isinstance(field, forms.ChoiceField):
                field.choices = [("", "Choose a column" if name == "id" else "No such column"), *options]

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


def _proposed(header: Sequence[str]) -> dict[str, Any]:
    found = {name: list(filter(pattern.fullmatch, header)) for name, pattern in TELLING.items()}
    return {name: labels[0] for name, labels in found.items() if len(labels) == 1}


def _in_header(layout: dict[str, Any], header: Sequence[str]) -> dict[str, Any]:
    """The layout with its columns spelt as this file spells them."""
    labels = {label.casefold(): label for label in header}

    def respelt(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(respelt, value))
        return labels.get(value.casefold(), value) if isinstance(value, str) else value

    return {key: respelt(value) for key, value in layout.items()}
