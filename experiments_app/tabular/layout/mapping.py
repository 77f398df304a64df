"""Which column holds the ids and which each field, with a question where the header does not say."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from experiments_app.tabular.choices import Choices
from experiments_app.tabular.contents.cells import TRUTH, is_answer, tidy
from experiments_app.tabular.findings import Question, quoted

from .header import Header

ABSENT = ("", "It is not in this file")


@dataclass(frozen=True)
class Wanted:
    """A file needs its ids, under the first of `id_names` that it has, and one of the names or every one."""

    id_names: Sequence[str]
    names: Sequence[str]
    texts: Collection[str]  # those of the names that are kept as text
    every_column: bool
    count_ids: Callable[[Sequence[str]], int] | None  # how many of these texts are ids, where an id shows what it is


@dataclass(frozen=True)
class ColumnMapping:
    """Header labels as they will be used or, while there are questions, as proposed."""

    id_column: str | None
    columns: dict[str, str]
    questions: list[Question]
    signatures: dict[str, str]  # by the key of the question that each column answers


def map_columns(header: Header, wanted: Wanted, choices: Choices) -> ColumnMapping:
    options = [(label, label) for label in header.labels]
    id_name, ids = _find_ids(header, wanted.id_names, choices)
    evident = header.column_of_ids(wanted.count_ids) if wanted.count_ids and not ids else None
    ids = [evident] if evident else ids
    found = {name: _find(header, name, wanted.names, choices) for name in wanted.names}
    taken = {*ids, *(label for labels in found.values() for label in labels)}
    id_column = next(filter(None, ids or _proposed_ids(header, wanted.id_names, taken)), None)
    taken.add(id_column or "")
    doubt = _doubt_of_ids(header, id_name, ids, choices) if wanted.id_names and not evident else None
    questions = [Question("id_column", doubt, options)] if doubt else []

    needed = wanted.every_column or not any(found.values())
    absent = [ABSENT] if len(wanted.names) > 1 and not wanted.every_column else []
    columns = {}
    for name, labels in found.items():
        if len(labels) > 1 or (needed and not labels):
            questions.append(Question(f"columns.{name}", _ask(name, labels), options + absent))
        elif labels == ids and labels and name not in wanted.texts:
            message = f"The column {quoted(ids[0])} cannot hold both the ids and {name}. Which column holds {name}?"
            questions.append(Question(f"columns.{name}", message, options))
        if label := labels[0] if labels else header.propose(name, taken) if needed else None:
            columns[name] = label
            taken.add(label)

    used = {"id_column": (id_name, id_column)} if id_column and not evident else {}
    used |= {f"columns.{name}": (name, label) for name, label in columns.items()}
    signatures = {key: header.signature(label, name) for key, (name, label) in used.items()}
    for key in sorted(used.keys() - {question.key for question in questions}):
        changed = choices.earlier.get(key, signatures[key]) != signatures[key]
        if changed and (doubt := _doubt(header, *used[key], choices)):
            questions.append(Question(key, doubt, options))
    return ColumnMapping(id_column, columns, questions, signatures)


def _doubt_of_ids(header: Header, name: str, labels: list[str], choices: Choices) -> str | None:
    if len(labels) != 1:
        return _ask(name, labels)
    (label,) = labels
    if header.tool and header.tool.counter and header.labels[label] == 0 and label != choices.id_column:
        return f"{header.tool.name} numbers its responses in {quoted(label)}. Which column holds your ids?"
    return None


def _doubt(header: Header, name: str, label: str, choices: Choices) -> str | None:
    """Why what was settled for an earlier file may not hold for this one, whose column is not quite the same."""
    if any(is_answer(text) and tidy(text) not in TRUTH for text in choices.labels.get(name, {})):
        return (
            f"The numbers of {name} were recoded for an earlier file, whose columns were different. Withdraw that if "
            "it no longer holds. Which column holds it now?"
        )
    if label not in header.find(name):
        return f"An earlier file had {name} in {quoted(label)}, but this file is different. Which column holds it now?"
    return None


def _proposed_ids(header: Header, id_names: Sequence[str], taken: Collection[str]) -> Iterator[str | None]:
    yield from (header.propose(name, taken, least=1) for name in id_names)
    yield header.loaded_ids() if id_names else None
    yield from (header.propose(name, taken) for name in id_names)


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
