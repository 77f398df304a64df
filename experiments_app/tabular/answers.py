"""Reading a file of results, a roster or a pilot: an id, some numbers and some text from each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .choices import Choices
from .contents.values import ColumnReader, Field, read_texts
from .findings import Problem, Question
from .layout.header import Header
from .layout.mapping import Wanted, map_columns
from .layout.opening import open_table
from .layout.screening import Screen
from .layout.table import Column, Table, read_table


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
    captions: dict[str, str] = field(default_factory=dict)  # header text -> its question, where the file has both
    signatures: dict[str, str] = field(default_factory=dict)  # of the columns used, for `Choices.remembered`
    unfinished: int = 0  # responses that are unfinished and have answers, whether or not these were used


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
    renamed: Callable[[Choices, Sequence[str]], Choices] | None = None,
    count_ids: Callable[[Sequence[str]], int] | None = None,
) -> Answers:
    """Raises UnreadableFile if this is no table. While the columns are in question, no rows are read.

    The ids are under `id_name` or, failing that, `other_id_name`; with neither, the rows have none. A file needs
    one of the fields or, with `every_column`, all of them and all of the `texts`. `renamed` may add to the choices,
    given the labels of the file's columns. `count_ids` says how many of some texts are ids, so that their column
    is found whatever it is called.
    """
    names = list(dict.fromkeys([*(target.name for target in fields), *texts]))
    id_names = [name for name in (id_name, other_id_name) if name]
    wanted = Wanted(id_names, names, texts, every_column, count_ids)
    header = _open(data, wanted, choices)
    if renamed and isinstance(header, Header) and (more := renamed(choices, list(header.labels))) != choices:
        header = _open(data, wanted, choices := more)
    if isinstance(header, Question):
        return Answers([], None, {}, questions=[header])
    mapping = map_columns(header, wanted, choices)
    outline = Answers(
        list(header.labels),
        mapping.id_column,
        mapping.columns,
        questions=mapping.questions,
        sheet=header.sheet,
        tool=header.tool.name if header.tool else None,
        signatures=mapping.signatures,
        captions=header.questions_asked,
    )
    if mapping.questions:
        return outline
    own_ids = every_column or (other_id_name and mapping.id_column not in header.find(id_name or ""))
    labels = list(dict.fromkeys(mapping.columns.values()))
    screen = Screen(header, mapping.id_column, labels, choices.unfinished, every_column)
    table = read_table(header, screen.rows(), mapping.id_column, labels, choices.ids if own_ids and id_names else None)
    table = replace(table, set_aside=screen.set_aside + table.set_aside, questions=screen.questions + table.questions)
    # A merged cell describes each unit beside it, but a merged result is one measurement.
    described = names if every_column and id_names else texts
    columns = {name: _column(header, table, label, name in described) for name, label in mapping.columns.items()}
    return _answers(replace(outline, unfinished=screen.unfinished), header, table, columns, fields, texts, choices)


def _open(data: bytes, wanted: Wanted, choices: Choices) -> Header | Question:
    sought = [*wanted.id_names, choices.id_column or "", *wanted.names, *choices.columns.values()]

    def fit(header: Header) -> int:
        """Every worksheet that would do fits equally well, so that none is passed over in silence."""
        if map_columns(header, wanted, choices).questions:
            return sum(bool(header.find(name)) for name in sought)
        return len(sought) + 1

    return open_table(data, choices.sheet, sought, min(2, len({*wanted.id_names[:1], *wanted.names})), fit)


def _column(header: Header, table: Table, label: str, fill: bool) -> Column:
    column, at = next(column for column in table.columns if column.label == label), header.labels[label]
    merges = [(first, last) for where, first, last in header.source.notes.merges if where == at and fill]
    return column.filled_down(table.rows, merges)


def _answers(
    outline: Answers,
    header: Header,
    table: Table,
    columns: dict[str, Column],
    fields: Sequence[Field],
    texts: Sequence[str],
    choices: Choices,
) -> Answers:
    labelled = {label: header.source.notes.value_labels.get(at, {}) for label, at in header.labels.items()}
    point = header.source.point_is_decimal or bool(header.tool and header.tool.writes_points)
    id_labels = labelled.get(outline.id_column or "")
    values, problems, set_aside = {}, table.problems, table.set_aside
    questions, words = {question.key: question for question in table.questions}, {}
    for name in (name for name in columns if name in texts):
        words[name], errors = read_texts(columns[name], table.rows, labelled[columns[name].label])
        problems += errors
    unmapped = {}
    for name, target in {target.name: target for target in fields if target.name in columns}.items():
        reader = ColumnReader(target, columns[name], table.rows, choices, point, labelled[columns[name].label])
        values[name] = reader.read()
        problems += reader.problems
        set_aside += reader.set_aside
        if reader.unmapped:
            unmapped[name] = reader.unmapped
        for question in reader.questions:
            questions.setdefault(question.key, question)
    return replace(
        outline,
        ids=[id_labels.get(key, key) for key in table.ids] if id_labels else table.ids,
        rows=table.rows,
        values=values,
        problems=sorted(problems, key=lambda problem: problem.row or 0),
        questions=list(questions.values()),
        set_aside=dict(set_aside),
        texts=words,
        unmapped=unmapped,
    )
