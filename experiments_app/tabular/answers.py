"""Reading a file of results: an id and some numbers from each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .choices import Choices
from .findings import Problem, Question
from .header import find_header
from .mapping import map_columns
from .source import open_sources
from .table import read_table
from .values import ColumnReader, Field


@dataclass(frozen=True)
class Answers:
    """What a file says, for its k rows with an id. Nothing may be stored while there are questions."""

    header: list[str]
    id_column: str | None
    columns: dict[str, str]  # field -> header text, as used or as proposed
    ids: list[str] = field(default_factory=list)
    rows: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # (k,)
    values: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # (k,) each, NaN where blank or invalid
    problems: list[Problem] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    set_aside: dict[str, int] = field(default_factory=dict)  # what, in the plural -> how many


def read_answers(data: bytes, *, id_name: str, fields: Sequence[Field], choices: Choices) -> Answers:
    """Raises UnreadableFile if this is no table. While the columns are in question, no rows are read."""
    targets = {target.name: target for target in fields}
    names = [id_name, choices.id_column or "", *targets, *choices.columns.values()]
    header = find_header(open_sources(data), names)
    mapping = map_columns(header, id_name, list(targets), choices)
    if mapping.questions or mapping.id_column is None:
        return Answers(list(header.labels), mapping.id_column, mapping.columns, questions=mapping.questions)
    table = read_table(header, mapping.id_column, list(mapping.columns.values()))
    values, problems, set_aside = {}, table.problems, table.set_aside
    questions: dict[str, Question] = {}
    for name, column in zip(mapping.columns, table.columns, strict=True):
        reader = ColumnReader(targets[name], column, table.rows, choices, header.source.point_is_decimal)
        values[name] = reader.read()
        problems += reader.problems
        set_aside += reader.set_aside
        for question in reader.questions:
            questions.setdefault(question.key, question)
    return Answers(
        header=list(header.labels),
        id_column=mapping.id_column,
        columns=mapping.columns,
        ids=table.ids,
        rows=table.rows,
        values=values,
        problems=sorted(problems, key=lambda problem: problem.row or 0),
        questions=list(questions.values()),
        set_aside=dict(set_aside),
    )
