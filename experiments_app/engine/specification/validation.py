"""The kinds of value a design is made of, and their faults put as sentences."""

import unicodedata
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

LARGEST_NUMBER = 1e15  # whole numbers are exact up to here, in floats and in spreadsheets
SMALLEST_NUMBER = 1e-15  # keeps ratios and squares of a design's numbers finite
MAX_FACTORS = 6
MAX_PARTICIPANTS = 2_000_000
MAX_TEXT = 200
MAX_NAME = 64
SHEET_COLUMNS = frozenset(
    {"assignment_id", "batch", "arm", "probability", "objective", "row", "flags", "unit_id", "stratum", "cluster"}
)

_SENTENCES = {
    "missing": "This is required.",
    "extra_forbidden": "'{key}' is not a known setting. Check its spelling, or remove it.",
    "literal_error": "Choose {expected}.",
    "too_long": "Give at most {max_length}.",
    "too_short": "Give at least {min_length}.",
    "bool_type": "Give true or false.",
    "tuple_type": "Give a list.",
    "dict_type": "Give an object of names and values.",
    "model_type": "Give an object of names and values.",
}


class DesignError(ValueError):
    """A design's faults: a sentence for each, under the dotted path of its field."""

    def __init__(self, errors: Mapping[str, str]) -> None:
        super().__init__(dict(errors))
        self.errors = dict(errors)

    def __str__(self) -> str:
        return "\n".join(f"{path}: {sentence}" for path, sentence in self.errors.items())

    @classmethod
    def explaining(cls, error: ValidationError) -> "DesignError":
        errors: dict[str, str] = {}
        for fault in error.errors(include_url=False, include_input=False):
            path = ".".join(map(str, fault["loc"])) or "design"
            context = fault.get("ctx", {})
            cause = context.get("error")
            if isinstance(cause, DesignError):
                prefix = f"{path}." if fault["loc"] else ""
                errors |= {prefix + inner: sentence for inner, sentence in cause.errors.items()}
            elif cause is not None:
                errors[path] = str(cause)
            elif fault["type"] == "too_short" and any(known.startswith(f"{path}.") for known in errors):
                continue  # pydantic counts only the valid items
            elif fault["type"] in _SENTENCES:
                errors[path] = _SENTENCES[fault["type"]].format(key=path.rpartition(".")[2], **context)
            else:
                errors[path] = f"{fault['msg']}."
        return cls(errors)


class Part(BaseModel):
    """Any object in a design. Defaults are validated too, so that one field can require another."""

    model_config = ConfigDict(frozen=True, extra="forbid", validate_default=True)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)  # NumPy's numbers are Real too


def _number(value: Any) -> int | float:
    if not _is_number(value):
        raise ValueError("Give a number.")
    if value != 0 and not SMALLEST_NUMBER <= abs(value) <= LARGEST_NUMBER:
        raise ValueError(f"Give 0, or a number between {SMALLEST_NUMBER:g} and {LARGEST_NUMBER:g} in size.")
    return int(value) if isinstance(value, Integral) else float(value)


def _positive(value: Any) -> int | float:
    if _number(value) <= 0:
        raise ValueError("Give a number above 0.")
    return _number(value)


def whole_number(low: int, high: int) -> BeforeValidator:
    def check(value: Any) -> int:
        if not _is_number(value) or not low <= value <= high or value % 1:
            raise ValueError(f"Give a whole number from {low:,} to {high:,}.")
        return int(value)

    return BeforeValidator(check)


def text(longest: int) -> BeforeValidator:
    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError("Give text.")
        if len(value) > longest:
            raise ValueError(f"Use at most {longest} characters.")
        line = " ".join(value.split())
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in line):
            raise ValueError("Remove the control characters from this text.")
        return unicodedata.normalize("NFC", line)

    return BeforeValidator(check)


def _name(value: str) -> str:
    if not value.isidentifier():
        raise ValueError("Use letters, digits and underscores, starting with a letter, such as loan_size.")
    if value.casefold() in SHEET_COLUMNS:
        raise ValueError(f"Sheets have a column of their own called '{value.casefold()}'. Choose another name.")
    return value


# Whole numbers stay whole, so that a design is exported as it was typed. The last validator listed runs first.
Number = Annotated[int | float, BeforeValidator(_number)]
Positive = Annotated[int | float, BeforeValidator(_positive)]
Text = Annotated[str, text(MAX_TEXT)]
Name = Annotated[str, BeforeValidator(_name), text(MAX_NAME)]
