"""Shorthand for the reader's tests."""

import math

from experiments_app.tabular import Choices, Field, read_answers


def read(content, *fields, **choices):
    data = content.encode() if isinstance(content, str) else content
    return read_answers(data, id_name="id", fields=fields or [Field("y")], choices=Choices.from_dict(choices))


def column(cells, field=None, delimiter=";", **choices):
    """Read a file whose y column holds these cells, from row 2."""
    lines = [f"id{delimiter}y", *(f'r{at}{delimiter}"{cell}"' for at, cell in enumerate(cells))]
    return read("\n".join(lines), field or Field("y"), **choices)


def values(answers, name="y"):
    return [None if math.isnan(value) else value for value in answers.values[name].tolist()]


def clean(answers):
    """The values of a file that raised no doubt, by id."""
    assert (answers.problems, answers.questions) == ([], [])
    return dict(zip(answers.ids, values(answers), strict=True))


def asked(answers):
    return [question.key for question in answers.questions]
