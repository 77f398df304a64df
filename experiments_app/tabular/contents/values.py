"""From a column of text to a field's numbers, settling what one cell leaves open by the rest of its column."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from experiments_app.tabular.choices import Choices
from experiments_app.tabular.containers.unpack import NOT_CALCULATED
from experiments_app.tabular.findings import Problem, Question, quoted
from experiments_app.tabular.layout.table import Column
from experiments_app.tabular.output.writing import number_text

from .cells import ERRORS, NO_ANSWER, TRUTH, UNANSWERED, ZERO_OR_NO_ANSWER, Exact, error_complaint, read_number, tidy
from .codes import suspected_codes
from .shapes import read_numbers

LARGEST = 1e100  # the squares of larger values would overflow in the analysis
UNMAPPED = 50  # texts offered for mapping; a scale has far fewer labels


@dataclass(frozen=True)
class Field:
    """A number to be read from each row."""

    name: str
    binary: bool = False
    low: float | None = None
    high: float | None = None

    def allows(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        if self.binary:
            return (values == 0) | (values == 1)
        low, high = -LARGEST if self.low is None else self.low, LARGEST if self.high is None else self.high
        return (values >= low) & (values <= high)

    @property
    def advice(self) -> str:
        if self.binary:
            return "0 or 1"
        if self.low is not None and self.high is not None:
            return f"a number from {number_text(self.low)} to {number_text(self.high)}"
        if self.low is not None:
            return f"a number of at least {number_text(self.low)}"
        return "a number" if self.high is None else f"a number of at most {number_text(self.high)}"


def read_texts(
    column: Column, rows: NDArray[np.int64], value_labels: Mapping[str, str]
) -> tuple[list[str], list[Problem]]:
    """Each row's stripped text or label. A spreadsheet's error is blank, and a problem: #N/A is not a district."""
    distinct = [value_labels.get(text, text).strip().replace("\xa0", " ") for text in column.texts]
    known = set(distinct)  # North. beside North is a slip of the finger, not another district
    distinct = [text[:-1] if text[1:].endswith(".") and text[:-1] in known else text for text in distinct]
    texts, problems = [distinct[at] for at in column.index.tolist()], []
    for at, text in enumerate(texts):
        if text in ERRORS:
            message = f"Row {rows[at]}: {quoted(text)} in {column.label} {error_complaint(text)}"
            problems.append(Problem(int(rows[at]), column.label, "invalid", message))
            texts[at] = ""
    return texts, problems


@dataclass
class ColumnReader:
    """Reads one column. The arrays have an entry for each distinct text, not for each row."""

    target: Field
    column: Column
    rows: NDArray[np.int64]
    choices: Choices
    point_is_decimal: bool
    value_labels: Mapping[str, str]  # Stata's or SPSS's, by code
    problems: list[Problem] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)
    unmapped: dict[str, int] = field(default_factory=dict)

    def read(self) -> NDArray[np.float64]:
        """The value of each row: NaN if it is blank, invalid or waiting for an answer."""
        size = len(self.column.texts)
        self._skipped = np.zeros(size, bool)  # no value, and nothing wrong
        self._stated = np.zeros(size, bool)  # the user gave this text its number
        self._missing = {tidy(code) for code in self.choices.missing}
        readings = self._parse()
        values = self._settle_decimal(readings[0], readings[1])
        self._settle_percent(values)
        self._settle_codes(values)
        self._check_currency()
        self._check_recoding(values)
        invalid = ~self._skipped & ~self.target.allows(values)
        self._count_unmapped(invalid & np.isnan(values))
        self._report(invalid, f"is not a value of {self.target.name}. Use {self.target.advice}, or leave it blank.")
        return np.where(self._skipped | invalid, np.nan, values + 0.0)[self.column.index]

    def _parse(self) -> NDArray[np.float64]:
        """Each text's value with a decimal point, and with a decimal comma."""
        texts = self.column.texts
        readings, units = read_numbers(texts)
        exact = np.fromiter((type(text) is Exact for text in texts), bool, len(texts))
        readings[1, exact] = readings[0, exact]
        self._written = readings[0].copy()
        labels = {tidy(text): value for text, value in self.choices.labels.get(self.target.name, {}).items()}
        dashes: dict[str, list[int]] = {}
        # A label can stand for a number too, as when 1 and 2 are the codes of yes and no.
        for at in range(len(texts)) if labels else np.flatnonzero(np.isnan(readings).all(axis=0)).tolist():
            text = tidy(texts[at])
            if text in labels:
                readings[:, at], self._stated[at] = labels[text], True
            elif text in self._missing:
                self._declare_missing([at])
            elif texts[at] == NOT_CALCULATED:
                self._skipped[at] = True
                self._report(self._mask([at]), error_complaint(NOT_CALCULATED))
            elif text in NO_ANSWER:
                self._skipped[at] = True
            elif (bare := text.strip("$£€ ")) in ZERO_OR_NO_ANSWER:
                dashes.setdefault(bare, []).append(at)
        self._read_value_labels(readings, labels)
        for code, members in dashes.items():
            if self._is_real(code, members, "It means zero"):
                readings[:, members] = 0
        self._units = {unit: self._mask(members) & ~self._stated for unit, members in units.items()}
        return readings

    def _read_value_labels(self, readings: NDArray[np.float64], labels: Mapping[str, float]) -> None:
        """A labelled value is its code, unless its label is mapped, means no answer, or is a binary yes or no."""
        for at, code in enumerate(self.column.texts if self.value_labels else ()):
            if self._stated[at] or self._skipped[at] or not (text := tidy(self.value_labels.get(code.strip(), ""))):
                continue
            if text in labels or (self.target.binary and text in TRUTH):
                readings[:, at], self._stated[at] = labels[text] if text in labels else TRUTH[text], True
            elif text in self._missing or tidy(code) in self._missing:
                self._declare_missing([at])
            elif UNANSWERED.search(text):
                self._is_real(code, [at], "It is a real value")

    def _settle_decimal(self, with_point: NDArray[np.float64], with_comma: NDArray[np.float64]) -> NDArray[np.float64]:
        no_point, no_comma = np.isnan(with_point), np.isnan(with_comma)
        doubtful = ~no_point & ~no_comma & (with_point != with_comma)
        points, commas = (no_comma & ~no_point).any(), (no_point & ~no_comma).any()
        mark = ("." if points else ",") if points != commas else self.choices.decimal
        if doubtful.any() and mark is None and (commas or not self._points_are_usual(with_point, with_comma, doubtful)):
            row, at = self._first(doubtful)
            text = quoted(self.column.texts[at])
            point, comma = number_text(with_point[at]), number_text(with_comma[at])
            message = (
                f"Row {row}: {text} in {self.column.label} could be {point} or {comma}. Which is the decimal mark?"
            )
            options = [(".", f"The point: {text} is {point}"), (",", f"The comma: {text} is {comma}")]
            self.questions.append(Question("decimal", message, options))
            self._skipped |= doubtful
        return np.where(no_point | (doubtful & (mark == ",")), with_comma, with_point)

    def _points_are_usual(
        self, with_point: NDArray[np.float64], with_comma: NDArray[np.float64], doubtful: NDArray[np.bool_]
    ) -> bool:
        """Whether these are just numbers to three places, and unlike 1.250 beside a whole 980."""
        only_points = (np.abs(with_point[doubtful]) < np.abs(with_comma[doubtful])).all()
        whole = np.abs(with_point[with_point == with_comma])
        beside_hundreds = ((whole >= 100) & (whole < 1000)).any() and np.abs(with_point[doubtful]).min() < 10
        return bool(self.point_is_decimal and only_points and not beside_hundreds)

    def _settle_percent(self, values: NDArray[np.float64]) -> None:
        marked = self._units.get("%", False) & ~self._skipped & ~np.isnan(values)
        if not marked.any():
            return
        high = 1 if self.target.binary else self.target.high
        scale = "fraction" if high == 1 else "points" if high == 100 else self.choices.percent
        if scale == "fraction":
            values[marked] = [float(f"{value / 100:.15g}") for value in values[marked].tolist()]
        elif scale is None:
            row, at = self._first(marked)
            points, fraction = number_text(values[at]), f"{values[at] / 100:.15g}"
            message = f"Row {row}: is {quoted(self.column.texts[at])} in {self.column.label} {points} or {fraction}?"
            self.questions.append(Question("percent", message, [("points", points), ("fraction", fraction)]))
            self._skipped[marked] = True

    def _settle_codes(self, values: NDArray[np.float64]) -> None:
        """Codes are compared as numbers, so that -99 also covers -99.00."""
        prefix = f"{self.target.name}."
        declared = self._missing | {
            key.removeprefix(prefix)
            for key, meaning in self.choices.codes.items()
            if key.startswith(prefix) and meaning == "missing"
        }
        numbers = [read_number(code).with_point for code in declared]
        self._declare_missing(np.flatnonzero(np.isin(values, numbers) & ~self._skipped & ~self._stated).tolist())
        usable = ~self._skipped & ~self._stated & ~np.isnan(values)
        seen = values[self.column.index[usable[self.column.index]]]
        for code in suspected_codes(seen, self.target.allows(seen)):
            self._is_real(number_text(code), np.flatnonzero(usable & (values == code)).tolist(), "It is a real value")

    def _is_real(self, code: str, texts: list[int], real: str) -> bool:
        """Whether the user has said that this code is a value. If they have not said, ask."""
        key = f"{self.target.name}.{code}"
        meaning = self.choices.codes.get(key)
        if meaning == "missing":
            self._declare_missing(texts)
        elif meaning is None:
            self._skipped[texts] = True
            rows = self.rows[self._mask(texts)[self.column.index]]
            where = f"Row {rows[0]}" + (f" and {rows.size - 1:,} more" if rows.size > 1 else "")
            message = f"{where}: {quoted(code)} in {self.column.label} may be a code for no answer. What does it mean?"
            self.questions.append(Question(f"codes.{key}", message, [("missing", "No answer"), ("real", real)]))
        return meaning == "real"

    def _declare_missing(self, texts: list[int]) -> None:
        if texts:
            self._skipped[texts] = True
            self.set_aside["values coded as no answer"] += int(self._mask(texts)[self.column.index].sum())

    def _check_currency(self) -> None:
        """Amounts in two currencies, or amounts among percentages, cannot be averaged."""
        first, *others = self._units or [""]
        for unit in others:
            wrong = self._units[unit] & ~self._skipped
            self._report(wrong, f"is not in {first.upper()}, as other values are. Use one unit throughout.")
            self._skipped |= wrong

    def _count_unmapped(self, worded: NDArray[np.bool_]) -> None:
        """Spellings that one label would cover are counted together, under the first."""
        rows = np.bincount(self.column.index, minlength=worded.size)
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for at in np.flatnonzero(worded).tolist():
            if (text := self.column.texts[at].strip()) not in ERRORS:
                counts[spellings.setdefault(tidy(text), text)] += int(rows[at])
        self.unmapped = dict(counts.most_common(UNMAPPED))

    def _check_recoding(self, values: NDArray[np.float64]) -> None:
        """With 1 and 2 recoded as 0 and 1, a 0 shows that this file is coded in another way."""
        labels = self.choices.labels.get(self.target.name, {})
        targets = list(labels.values())
        moved = [at for at in np.flatnonzero(self._stated).tolist() if self._written[at] != values[at]]
        if np.isin(self._written[moved], targets).any():
            stray = ~self._stated & ~self._skipped & np.isin(values, targets)
            self._report(
                stray, "is not recoded, but the other numbers are. Give it a number, or withdraw the recoding."
            )
            self._skipped |= stray

    def _report(self, wrong: NDArray[np.bool_], complaint: str) -> None:
        shown = {at: quoted(self.column.texts[at]) for at in np.flatnonzero(wrong).tolist()}
        hit = wrong[self.column.index]
        for row, at in zip(self.rows[hit].tolist(), self.column.index[hit].tolist(), strict=True):
            self.problems.append(Problem(row, self.column.label, "invalid", f"Row {row}: {shown[at]} {complaint}"))

    def _mask(self, texts: list[int]) -> NDArray[np.bool_]:
        mask = np.zeros(len(self.column.texts), bool)
        mask[texts] = True
        return mask

    def _first(self, mask: NDArray[np.bool_]) -> tuple[int, int]:
        """The first row that holds one of these texts, and which text it holds."""
        position = mask[self.column.index].argmax()
        return int(self.rows[position]), int(self.column.index[position])
