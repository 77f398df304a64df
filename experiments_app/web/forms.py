"""What the forms of many pages share: a box to type in, and a reason for the record."""

from typing import Any

from django import forms

from experiments_app.services.changes import MAX_REASON


def box(label: str, kind: type[forms.CharField] = forms.CharField, hint: str = "", **options: Any) -> forms.Field:
    widget = forms.TextInput({"placeholder": hint} if hint else {})
    return kind(label=label, widget=widget, error_messages={"required": "Fill this in."}, **options)


def optional(
    label: str, kind: type[forms.CharField] = forms.CharField, hint: str = "", help_text: str = ""
) -> forms.Field:
    return box(label, kind, hint, required=False, help_text=help_text)


class ReasonForm(forms.Form):
    reason = forms.CharField(
        label="Reason",
        max_length=MAX_REASON,
        widget=forms.Textarea({"rows": 2}),
        help_text="Kept on the study’s record.",
        error_messages={"required": "Give a reason for the record."},
    )
