"""What the text of one cell says."""

import math
import re
import string
import unicodedata
from typing import NamedTuple

from experiments_app.tabular.containers.unpack import NOT_CALCULATED

STATA_MISSING = {".", *(f".{letter}" for letter in string.ascii_lowercase)}
NO_ANSWER = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "null", "nan", "##n/a##", *STATA_MISSING}
ZERO_OR_NO_ANSWER = {"-", "--", "none", "nil"}  # an accounting format shows zero as a dash; a typist means "not known"
# In a value's label, a sign that the value is a code.
UNANSWERED = re.compile(r"\b(?:do(?:n'?t| not) know|dk|refus\w*|not applicable|n/a|missing|no (?:answer|response))\b")
ERRORS = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", NOT_CALCULATED}
TRUTH = {
    **dict.fromkeys(["yes", "y", "true", "t", "oui", "vrai", "ja", "wahr", "sí", "si", "verdadero", "sim"], 1.0),
    **dict.fromkeys(["no", "n", "false", "f", "non", "faux", "nein", "falsch", "falso", "não"], 0.0),
}

_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑", "-") | {"’": "'", "٫": ".", "\u200b": "", "\u200e": "", "\u200f": ""})
_CURRENCY = (
    r"[a-z]{0,2}[$¢£¥฿\u20a0-\u20c0]|usd|eur|gbp|chf|cad|aud|jpy|cny|inr|pkr|bdt|idr|php|brl|mxn|zar|ngn|ghs|kes|ugx"
    r"|tzs|rwf|etb|mwk|zmw|xof|xaf|f?cfa|[kut]sh|rs\.?|rp|kr\.?|zł"
)
_DRESSED = re.compile(
    rf"'?(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(]?) ?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?[.,]?)"
    rf"(?P<exponent>e[-+]?\d+)? ?(?P<after>%|{_CURRENCY})?(?P<end>[-)]?) ?(?P<last>{_CURRENCY})?"
)
# Thousands in threes, or in the Indian way (12,34,567).
_WITH_DECIMAL = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})(?:{decimal}\d*)?"
    )
    for mark, decimal, group in ((".", r"\.", ","), (",", ",", r"\."))
}
LONGEST_NUMBER = 100  # characters; also bounds the work of the patterns


class Exact(str):
    """A workbook's numeric cell, whose point is a decimal point. It differs from the same characters typed as text."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Exact) and str.__eq__(self, other)


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma: NaN where it cannot be."""

    with_point: float
    with_comma: float
    unit: str = ""  # "%" or a currency


NOT_A_NUMBER = Number(math.nan, math.nan)


def tidy(text: str) -> str:
    """A cell's text in lower case, with one kind of space and of minus sign."""
    if not text.isascii():
        # Only widths are normalised: the full form would turn 5² into 52.
        text = "".join(unicodedata.normalize("NFKC", c) if "！" <= c <= "～" else c for c in text).translate(_SIGNS)
    return " ".join(text.split()).lower()


def read_number(text: str) -> Number:
    """Read tidied text such as `-$1,234.50`, `(12)`, `45 %` or `yes`."""
    if text in TRUTH:
        return Number(TRUTH[text], TRUTH[text])
    parts = _DRESSED.fullmatch(text) if len(text) <= LONGEST_NUMBER else None
    if not parts:
        return NOT_A_NUMBER
    signs = parts["sign"] + parts["inner"] + parts["end"]
    units = [unit for unit in parts.group("before", "after", "last") if unit]
    if signs not in ("", "+", "-", "()") or len(units) > 1:
        return NOT_A_NUMBER
    sign, digits, exponent = "-" * (signs in ("-", "()")), parts["digits"], parts["exponent"] or ""
    return Number(_value(sign, digits, exponent, "."), _value(sign, digits, exponent, ","), "".join(units))


def error_complaint(text: str) -> str:
    """What to say of a cell that holds one of the ERRORS."""
    if text == NOT_CALCULATED:
        return "stands for a formula with no saved result. Open the workbook, let it calculate and save it again."
    return "is a spreadsheet's error. Correct the formula, or replace it with a value."


def is_answer(text: str) -> bool:
    """Whether this text could be a number."""
    return not all(map(math.isnan, read_number(tidy(text))[:2]))


def _value(sign: str, digits: str, exponent: str, mark: str) -> float:
    if not _WITH_DECIMAL[mark].fullmatch(digits):
        return math.nan
    whole, _, fraction = digits.partition(mark)
    if not whole.isdecimal() and whole:
        if exponent:
            return math.nan
        whole = "".join(filter(str.isdecimal, whole))
    return float(f"{sign}{whole}.{fraction}{exponent}")
