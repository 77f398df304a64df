"""What a file's words and codes mean: numbers for text answers, and codes for no answer."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count, takewhile

import numpy as np
from django.core.exceptions import ValidationError
from django.http import QueryDict

from experiments_app.tabular import Answers, Choices, number_text
from experiments_app.tabular.contents.cells import TRUTH, tidy
from experiments_app.tabular.findings import quoted
from experiments_app.web.number_fields import NumberField

BETWEEN_CODES = re.compile(r";|,(?!\d)|(?<=\d)\s+(?=-?\d)")  # 99,9 is one code
CLAUSE_END = re.compile(r"[,:;!]")  # "No, I would not" is a no, but "No opinion" is not


@dataclass(frozen=True)
class Meaning:
    """A row of the table of text answers."""

    field: str
    text: str
    rows: int | None = None  # counted only while the text has no meaning
    number: str = ""
    blank: bool = False
    error: str = ""


def listed(answers: Answers, choices: Choices, binary: Collection[str]) -> list[Meaning]:
    """The texts that have no number yet, with one proposed for a plain yes or no; then those that were given one."""
    unmapped = [
        Meaning(name, text, rows, _yes_or_no(text) if name in binary else "")
        for name, texts in answers.unmapped.items()
        for text, rows in texts.items()
    ]
    return unmapped + [
        Meaning(name, text, number=number_text(number))
        for name, texts in choices.labels.items()
        for text, number in texts.items()
        if name in answers.values
    ]


def mostly_words(answers: Answers) -> bool:
    """Then the words are a column's answers, and not a few mistakes in it."""
    return any(
        sum(texts.values()) > np.isfinite(answers.values[name]).sum() for name, texts in answers.unmapped.items()
    )


def posted(data: QueryDict) -> list[Meaning]:
    """The table as it was filled in, with what is wrong in each row."""
    meanings = []
    for at in takewhile(lambda at: f"text:{at}" in data, count()):
        name, text, number = (data.get(f"{part}:{at}", "") for part in ("field", "text", "number"))
        meaning = Meaning(name, text, number=number.strip(), blank=f"blank:{at}" in data)
        meanings.append(replace(meaning, error=_fault(meaning)))
    return meanings


def applied(choices: Choices, meanings: list[Meaning], data: QueryDict) -> Choices:
    """The form holds every label and code in use, so what it leaves out is withdrawn."""
    shown = {meaning.field for meaning in meanings}
    labels = {name: dict(texts) for name, texts in choices.labels.items() if name not in shown}
    for meaning in meanings:
        if meaning.number:
            labels.setdefault(meaning.field, {})[meaning.text] = NumberField().clean(meaning.number)
    codes = [*data.getlist("missing"), *BETWEEN_CODES.split(data.get("codes", ""))]
    codes += [meaning.text for meaning in meanings if meaning.blank]
    return replace(choices, labels={}, missing=()).settle("labels", labels).settle("missing", codes)


def other_answers(choices: Choices) -> list[str]:
    """The answers that no form on the page shows. They can be remembered from an earlier file, so each is said."""
    sentences = {
        choices.sheet: f"The worksheet is {quoted(choices.sheet or '')}.",
        choices.decimal: f"The decimal mark is the {'point' if choices.decimal == '.' else 'comma'}.",
        choices.percent: f"45% is {'45' if choices.percent == 'points' else '0.45'}.",
        choices.repeats: f"Of different answers for one id, the {choices.repeats} counts.",
        choices.unfinished: f"Unfinished responses are {'used' if choices.unfinished == 'use' else 'left out'}.",
        choices.zeros: f"Ids that lost their leading zeros are {'' if choices.zeros == 'match' else 'not '}matched.",
    }
    said = [sentence for choice, sentence in sentences.items() if choice]
    for key, meaning in choices.codes.items():
        name, _, code = key.partition(".")
        said.append(f"In {name}, {quoted(code)} is {'no answer' if meaning == 'missing' else 'a real value'}.")
    return said


def _yes_or_no(text: str) -> str:
    return number_text(TRUTH.get(tidy(CLAUSE_END.split(text)[0]), np.nan))


def _fault(meaning: Meaning) -> str:
    if meaning.number and meaning.blank:
        return "Give a number or tick No answer, not both."
    try:
        NumberField(required=False).clean(meaning.number)
    except ValidationError as error:
        return error.messages[0]
    return ""
