"""The forms that void a sheet and set a deadline."""

import zoneinfo
from datetime import datetime
from functools import cache

from django import forms

from experiments_app.web.forms import ReasonForm, box
from experiments_app.web.number_fields import PercentField


class VoidForm(ReasonForm):
    not_fielded = forms.BooleanField(label="I attest that no row of this sheet was used in the field")


@cache
def _zones() -> list[tuple[str, str]]:
    places = sorted(name for name in zoneinfo.available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *places]]


class DeadlineForm(forms.Form):
    day = forms.DateField(label="Day", widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
    time = forms.TimeField(label="Time", widget=forms.TimeInput({"type": "time"}, "%H:%M"))
    zone = forms.ChoiceField(label="Time zone", choices=_zones)
    share = box("Results that must be in (%)", PercentField)

    def clean_share(self) -> float:
        if not 0 <= (share := self.cleaned_data["share"]) <= 1:
            raise forms.ValidationError("Give a percentage from 0 to 100.")
        return float(share)

    @property
    def at(self) -> datetime:
        given = self.cleaned_data
        return datetime.combine(given["day"], given["time"], zoneinfo.ZoneInfo(given["zone"]))
