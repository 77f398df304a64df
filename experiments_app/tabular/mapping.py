"""Which column holds the ids and which each field, with a question where the header does not say."""

from collections.abc import Collection, Sequence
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


def map_columns(
    header: Header,
    id_names: Sequence[str],
    names: Sequence[str],
    choices: Choices,
    texts: Collection[str],
    every_column: bool,
) -> ColumnMapping:
    """A file needs its ids, under the first of `id_names` that it has, and one of the names or every one."""
    options = [(label, label) for label in header.labels]
    id_name, ids = _find_ids(header, id_names, choices)
    found = {name: _find(header, name, names, choices) for name in names}
    taken = {*ids, *(label for labels in found.values() for label in labels)}
    id_column = next(filter(None, ids or (header.propose(name, taken) for name in id_names)), None)
    taken.add(id_column or "")
    questions = [Question("id_column", _ask(id_name, ids), options)] if id_names and len(ids) != 1 else []
    needed = every_column or not any(found.values())
    absent = [ABSENT] if len(names) > 1 and not every_column else []
    columns = {}
    for name, labels in found.items():
        if len(labels) > 1 or (needed and not labels):
            questions.append(Question(f"columns.{name}", _ask(name, labels), options + absent))
        elif labels == ids and labels and name not in texts:
            message = f"The column {quoted(ids[0])} cannot hold both the ids and {name}. Which column holds {name}?"
            questions.append(Question(f"columns.{name}", message, options))
        if label := labels[0] if labels else header.propose(name, taken) if needed else None:
            columns[name] = label
            taken.add(label)
    return ColumnMapping(id_column, columns, questions)


def _find_ids(header: Header, id_names: Sequence[str], choices: Choices) -> tuple[str, list[str]]:
    """The name that the ids go by in this file, and the columns that could hold them."""
    for name in id_names:
        if labels := header.find(name, choices.id_column):
            return name, labels
    return " or ".join(id_names), []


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
