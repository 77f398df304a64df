"""Form fields for numbers as people type them: read right or refused, never misread."""

import math
import re
from decimal import Decimal
from typing import Any

from django import forms

NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
# 1,234 and 1.500 are thousands to some and decimals to others. Nobody pads a decimal to 1.500, but 1.234 is ordinary.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3}|\.\d\d0)")
GROUPED = re.compile(r"[1-9]\d{0,2}([,.\s'])\d{3}(\1\d{3})*")


def read_number(text: str) -> float:
    text = text.strip().replace("−", "-")
    if AMBIGUOUS.fullmatch(text):
        whole, decimal = re.sub("[.,]", "", text), typed(float(text.replace(",", ".")))
        raise forms.ValidationError(f"“{text}” can be read in two ways. Write {whole} or {decimal}.")
    if not NUMBER.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise forms.ValidationError(f"“{text}” is not a number. Write it like 1500 or 2.5, with no unit.")
    return int(number) if number.is_integer() else number


def typed(number: float) -> str:
    """The text that `read_number` reads back as exactly this number."""
    return repr(number).removesuffix(".0")


class TypedField(forms.CharField):
    """A text box, because what a browser's number box does with a comma depends on the browser."""

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value)
        return self.read(text) if text else None

    def read(self, text: str) -> Any:
        raise NotImplementedError


class NumberField(TypedField):
    def read(self, text: str) -> float:
        return read_number(text)


class PercentField(TypedField):
    """Typed as a percentage, cleaned to a share. Decimal keeps 7% from becoming 7.000000000000001%."""

    def read(self, text: str) -> float:
        read_number(digits := text.removesuffix("%").strip())
        return float(Decimal(digits.replace(",", ".").replace("−", "-")) / 100)

    def prepare_value(self, value: Any) -> Any:
        return f"{Decimal(repr(value)).scaleb(2):f}" if isinstance(value, float) else value


class WholeField(TypedField):
    def read(self, text: str) -> int:
        digits = re.sub(r"\D", "", text) if GROUPED.fullmatch(text) else text
        if not re.fullmatch(r"-?\d{1,60}", digits):
            raise forms.ValidationError(f"“{text}” is not a whole number.")
        return int(digits)


class NumberListField(TypedField):
    """Numbers parted by semicolons, by a comma and a space, or by spaces."""

    def read(self, text: str) -> list[float]:
        text = text.rstrip(",; ")
        parts = re.split(";" if ";" in text else r",\s+" if re.search(r",\s", text) else r"\s+", text)
        if ";" not in text and any("," in part or re.match(r"0\d", part) for part in parts):
            raise forms.ValidationError(
                "It is not clear where one number ends. Write them like 0.5, 1, 1500, or like 0,5; 1; 1500."
            )
        return [read_number(part) for part in parts]
