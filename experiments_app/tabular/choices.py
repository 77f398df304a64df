"""What the user has settled about how to read a file."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from .storable import unstorable

LONGEST_TITLE = 255  # characters; Excel allows 31
# What holds for a survey. The rest, such as what 1,234 means or which batch is meant, holds only for one file.
LASTING = {"id_column", "columns", "labels", "missing", "codes", "percent", "repeats", "unfinished", "zeros"}
OPTIONS = {
    "decimal": (".", ","),
    "percent": ("points", "fraction"),
    "repeats": ("first", "last", "mean"),
    "codes": ("missing", "real"),
    "ids": ("remark", "real"),
    "unfinished": ("use", "skip"),
    "zeros": ("match", "no"),
}


class BadChoice(ValueError):
    """A choice that cannot be used; `key` says which."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Choices:
    id_column: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> header text, or "" for "not in this file"
    decimal: str | None = None  # only for numbers such as 1,234 that their column does not settle
    percent: str | None = None  # whether 45% is 45 ("points") or 0.45 ("fraction")
    repeats: str | None = None
    missing: tuple[str, ...] = ()  # codes that mean no answer in every column
    codes: Mapping[str, str] = field(default_factory=dict)  # "field.code" -> "missing" or "real"
    labels: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # field -> text -> number
    ids: Mapping[str, str] = field(default_factory=dict)  # the key of an id such as Total -> "remark" or "real"
    sheet: str | None = None  # the title of the worksheet to read
    unfinished: str | None = None  # whether the answers in unfinished responses count: "use" or "skip"
    zeros: str | None = None  # whether 7 is the roster's 007: "match" or "no"
    earlier: Mapping[str, str] = field(default_factory=dict)  # a question's key -> its column's signature back then
    batch: int | None = None  # which batch a file is for, when its units were in several

    def to_dict(self) -> dict[str, Any]:
        """The choices made, as JSON."""
        return {key: value for key, value in (asdict(self) | {"missing": list(self.missing)}).items() if value}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Choices":
        """The reverse of `to_dict`. The keys of questions, such as "columns.bought", are taken too."""
        return cls().settle_all(dict(sorted(document.items(), key=lambda item: item[0] == "earlier")))

    def settle_all(self, answers: Mapping[str, Any]) -> "Choices":
        choices = self
        for key, value in answers.items():
            choices = choices.settle(key, value)
        return choices

    def settle(self, key: str, value: Any) -> "Choices":
        """These choices and one more: the answer to the question with this key."""
        name, _, entry = key.partition(".")
        if found := unstorable([key, value]):
            raise BadChoice(name, f"This choice holds {found}. Remove it.")
        change: Any
        if name in ("columns", "codes", "ids", "labels", "earlier"):
            entries = _mapping(key, {entry: value} if entry else value or {})
            change = {**getattr(self, name), **{item: _entry(name, item, given) for item, given in entries.items()}}
        elif key == "missing":
            codes = value if isinstance(value, list | tuple) else [value]
            given = [str(code).strip() for code in codes if code is not None]
            change = tuple(dict.fromkeys([*self.missing, *filter(None, given)]))
        elif key == "batch":
            change = None if value in (None, "") else _batch(value)
        elif key == "sheet" and (len(str(value)) > LONGEST_TITLE):
            raise BadChoice(key, "Give sheet as the name of a worksheet.")
        elif key in ("id_column", "sheet", "decimal", "percent", "repeats", "unfinished", "zeros"):
            change = None if value in (None, "") else _text(key, value, OPTIONS.get(key))
        else:
            raise BadChoice(key, f"There is no choice called '{key}'.")
        answered = {key, *(f"{key}.{item}" for item in value or ())} if key == "columns" else {key}
        earlier = {item: signature for item, signature in self.earlier.items() if item not in answered}
        return replace(replace(self, earlier=earlier), **{name: change})

    def remembered(self, signatures: Mapping[str, str]) -> dict[str, Any]:
        """What later files start from, once a file whose `Answers` had these signatures is stored."""
        kept = {key: value for key, value in self.to_dict().items() if key in LASTING}
        return kept | {"earlier": {**self.earlier, **signatures}} if kept else {}


def _entry(name: str, item: str, value: Any) -> Any:
    key = f"{name}.{item}"
    if name != "labels":
        return _text(key, value, OPTIONS.get(name))
    return {text: _number(key, text, number) for text, number in _mapping(key, value).items()}


def _mapping(key: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise BadChoice(key, f"Give {key} as names with their values.")
    return value


def _text(key: str, value: Any, options: tuple[str, ...] | None) -> str:
    if options and value not in options:
        raise BadChoice(key, f"Give {key} as {' or '.join(map(repr, options))}.")
    if not isinstance(value, str):
        raise BadChoice(key, f"Give {key} as the name of a {'worksheet' if key == 'sheet' else 'column'}.")
    return value


def _batch(value: Any) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,5}", str(value).strip()):
        raise BadChoice("batch", "Give batch as the number of a batch, such as 2.")
    return int(value)


def _number(key: str, text: str, value: Any) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise BadChoice(key, f"Give a number for '{text}'.")
    return number
