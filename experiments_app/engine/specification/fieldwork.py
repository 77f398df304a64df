"""The optional parts of a design that fit it to the field, each valid by itself. agreement.py checks them together."""

import unicodedata
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field, StrictBool, field_validator

from .formula import MAX_LENGTH, FormulaError, parse, sides
from .validation import MAX_FACTORS, MAX_PARTICIPANTS, MAX_TEXT, Number, Part, Positive, Text, text, whole_number

MAX_COVARIATES = 20
MAX_CARRIED = 20


def _readable(formula: str) -> str:
    parse(formula)
    return formula


def _compares(formula: str) -> str:
    sides(formula)
    return formula


def _header(header: str) -> str:
    if not header:
        raise ValueError("Give the heading of a column of the roster.")
    return header


class Guard(NamedTuple):
    """A guardrail is met where sign * (the mean of the formula - limit) is 0 or more."""

    formula: str
    limit: float
    sign: int

    @classmethod
    def of(cls, guardrail: str) -> "Guard":
        left, comparison, right = sides(guardrail)
        sign = 1 if comparison.startswith(">") else -1
        if not parse(left).names:
            left, right, sign = right, left, -sign
        if comparison in ("==", "!=") or parse(right).names or not abs(limit := float(parse(right)({}))) >= 0:
            raise FormulaError("Compare with a number, using <= or >=, as in defaulted <= 0.1.")
        return cls(left, limit, sign)


def _guards(guardrail: str) -> str:
    Guard.of(guardrail)
    return guardrail


FormulaText = Annotated[str, text(MAX_LENGTH), AfterValidator(_readable)]
Constraint = Annotated[str, text(MAX_LENGTH), AfterValidator(_compares)]
Guardrail = Annotated[str, text(MAX_LENGTH), AfterValidator(_guards)]
Header = Annotated[str, text(MAX_TEXT), AfterValidator(_header)]


class Anchor(Part):
    """A fixed treatment that takes a share of every batch."""

    treatment: Annotated[dict[str, Number], Field(max_length=MAX_FACTORS)]
    share: Number = 0.1

    @field_validator("treatment")
    @classmethod
    def _spelt_as_names_are(cls, treatment: dict[str, float]) -> dict[str, float]:
        return {unicodedata.normalize("NFC", name): value for name, value in treatment.items()}

    @field_validator("share")
    @classmethod
    def _a_share(cls, share: float) -> float:
        if not 0 < share < 1:
            raise ValueError("Give a share between 0 and 1, such as 0.15.")
        return share


class Control(Anchor):
    share: Number = 0.15


class MenuLimits(Part):
    most: Annotated[int, whole_number(2, MAX_PARTICIPANTS)] | None = None  # one treatment could not be compared
    replicates: Annotated[int, whole_number(1, MAX_PARTICIPANTS)] | None = None


class RosterLayout(Part):
    """The headings of the roster's columns."""

    id: Header
    stratum: Header | None = None
    cluster: Header | None = None
    wave: Header | None = None
    covariates: Annotated[tuple[Header, ...], Field(max_length=MAX_COVARIATES)] = ()
    carry: Annotated[tuple[Header, ...], Field(max_length=MAX_CARRIED)] = ()
    reusable: StrictBool = False

    @property
    def analysed(self) -> tuple[str, ...]:
        """The columns that the engine reads."""
        return tuple(filter(None, (self.id, self.stratum, self.cluster, self.wave, *self.covariates)))


class Budget(Part):
    cost: FormulaText
    total: Positive | None = None
    unit: Text | None = None
