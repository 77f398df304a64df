"""Reading a file of results, a roster or a pilot: an id, some numbers and some text from each row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .choices import Choices
from .findings import Problem, Question
from .header import Header
from .mapping import ColumnMapping, map_columns
from .opening import open_table
from .table import Table, read_table
from .values import ColumnReader, Field, read_texts


@dataclass(frozen=True)
class Answers:
    """What a file says, for its k rows with an id. Nothing may be stored while there are questions."""

    header: list[str]
    id_column: str | None
    columns: dict[str, str]  # field or text -> header text, as used or as proposed
    ids: list[str] = field(default_factory=list)  # blank where the rows have none
    rows: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))  # (k,)
    values: dict[str, NDArray[np.float64]] = field(default_factory=dict)  # (k,) each, NaN where blank or invalid
    problems: list[Problem] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    set_aside: dict[str, int] = field(default_factory=dict)  # what, in the plural -> how many
    texts: dict[str, list[str]] = field(default_factory=dict)  # (k,) each
    sheet: str | None = None  # the worksheet that was read
    tool: str | None = None  # the survey tool that wrote the file, if it is recognised
    unmapped: dict[str, dict[str, int]] = field(default_factory=dict)  # field -> commonest texts that are no number


def read_header(data: bytes, choices: Choices) -> tuple[list[str], list[Question]]:
    """The labels of a file's columns, when nobody has yet said which are wanted."""
    chosen = list(filter(None, [choices.id_column, *choices.columns.values()]))
    header = open_table(data, choices.sheet, chosen, 1, lambda header: all(map(header.find, chosen)))
    return ([], [header]) if isinstance(header, Question) else (list(header.labels), [])


def read_answers(
    data: bytes,
    *,
    id_name: str | None,
    fields: Sequence[Field],
    choices: Choices,
    other_id_name: str | None = None,
    texts: Sequence[str] = (),
    every_column: bool = False,
) -> Answers:
    """Raises UnreadableFile if this is no table. While the columns are in question, no rows are read.

    The ids are under `id_name` or, failing that, `other_id_name`; with neither, the rows have none. A file needs
    one of the fields or, with `every_column`, all of them and all of the `texts`.
    """
    names = list(dict.fromkeys([*(target.name for target in fields), *texts]))
    id_names = [name for name in (id_name, other_id_name) if name]
    sought = [*id_names, choices.id_column or "", *names, *choices.columns.values()]

    def fit(header: Header) -> int:
        """Every worksheet that would do fits equally well, so that none is passed over in silence."""
        if map_columns(header, id_names, names, choices, texts, every_column).questions:
            return sum(bool(header.find(name)) for name in sought)
        return len(sought) + 1

    header = open_table(data, choices.sheet, sought, min(2, len({*id_names[:1], *names})), fit)
    if isinstance(header, Question):
        return Answers([], None, {}, questions=[header])
    mapping = map_columns(header, id_names, names, choices, texts, every_column)
    if mapping.questions:
        return Answers(
            list(header.labels), mapping.id_column, mapping.columns, questions=mapping.questions, sheet=header.sheet
        )
    own_ids = every_column or (other_id_name and mapping.id_column not in header.find(id_name or ""))
    labels = list(dict.fromkeys(mapping.columns.values()))
    table = read_table(header, mapping.id_column, labels, choices.ids if own_ids and id_names else None)
    return _answers(header, mapping, table, fields, texts, choices)


def _answers(
    header: Header,
    mapping: ColumnMapping,
    table: Table,
    fields: Sequence[Field],
    texts: Sequence[str],
    choices: Choices,
) -> Answers:
    by_label = {column.label: column for column in table.columns}
    columns = {name: by_label[label] for name, label in mapping.columns.items()}
    values, problems, set_aside = {}, table.problems, table.set_aside
    questions, words = {question.key: question for question in table.questions}, {}
    for name in (name for name in columns if name in texts):
        words[name], errors = read_texts(columns[name], table.rows)
        problems += errors
    unmapped = {}
    for name, target in {target.name: target for target in fields if target.name in columns}.items():
        reader = ColumnReader(target, columns[name], table.rows, choices, header.source.point_is_decimal)
        values[name] = reader.read()
        problems += reader.problems
        set_aside += reader.set_aside
        if reader.unmapped:
            unmapped[name] = reader.unmapped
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
        texts=words,
        unmapped=unmapped,
        sheet=header.sheet,
    )
