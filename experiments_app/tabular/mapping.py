"""Which column holds the ids and which each field, with a question where the header does not say."""

from collections.abc import Sequence
from dataclasses import dataclass

from .choices import Choices
from .findings import Question, quoted
from .header import Header

ABSENT = ("", "It is not in this file")


@dataclass(frozen=True)
class ColumnMapping:
    """Header labels as they will be used or, while there are questions, as proposed."""

    id_column: str | None
    columns: dict[str, str]
    questions: list[Question]


def map_columns(header: Header, id_name: str, names: Sequence[str], choices: Choices) -> ColumnMapping:
    """A file needs its ids and at least one of the fields."""
    options = [(label, label) for label in header.labels]
    ids = header.find(id_name, choices.id_column)
    found = {name: _find(header, name, names, choices) for name in names}
    taken = {*ids, *(label for labels in found.values() for label in labels)}
    id_column = ids[0] if ids else header.propose(id_name, taken)
    taken.add(id_column or "")
    questions = [] if len(ids) == 1 else [Question("id_column", _ask(id_name, ids), options)]
    none_found = not any(found.values())
    columns = {}
    for name, labels in found.items():
        if none_found or len(labels) > 1:
            questions.append(Question(f"columns.{name}", _ask(name, labels), options + [ABSENT] * (len(names) > 1)))
        elif labels == ids and labels:
            message = f"The column {quoted(ids[0])} cannot hold both the ids and {name}. Which column holds {name}?"
            questions.append(Question(f"columns.{name}", message, options))
        if label := header.propose(name, taken) if none_found else next(iter(labels), None):
            columns[name] = label
            taken.add(label)
    return ColumnMapping(id_column, columns, questions)


def _find(header: Header, name: str, names: Sequence[str], choices: Choices) -> list[str]:
    chosen = choices.columns.get(name)
    if chosen == ABSENT[0]:
        # The choice may have been made for an earlier file; a column of this very name still counts.
        return [name] if name in header.labels else []
    return [label for label in header.find(name, chosen) if label in (name, chosen) or label not in names]


def _ask(name: str, labels: list[str]) -> str:
    if labels:
        return f"The file has {len(labels)} columns called {name}. Which one should be used?"
    return f"The file has no column called {name}. Which column holds it?"
