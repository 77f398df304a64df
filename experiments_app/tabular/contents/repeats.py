"""Merging the rows that answer for the same id."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from experiments_app.tabular.answers import Answers
from experiments_app.tabular.findings import Question, quoted
from experiments_app.tabular.output.writing import number_text

RULES = [("first", "Keep the first answer"), ("last", "Keep the last answer"), ("mean", "Take their mean")]


def merge_repeats(answers: Answers, keys: ArrayLike, rule: str | None) -> tuple[Answers, NDArray[np.int64]]:
    """One record for each key that is not negative, in order of key, and those keys.

    A blank never overrides an answer. Different answers follow the rule; without one they are blank, and a question.
    """
    keys = np.asarray(keys, np.int64)
    order = np.argsort(keys, kind="stable")
    order = order[keys[order] >= 0]
    kept, starts, group = np.unique(keys[order], return_index=True, return_inverse=True)
    values, questions = {}, list(answers.questions)
    clashes: dict[str, NDArray[np.bool_]] = {}
    for name, column in answers.values.items():
        values[name], clashes[name] = _merge(column[order], group, kept.size, rule)
    if rule is None and any(clash.any() for clash in clashes.values()):
        name = next(name for name, clash in clashes.items() if clash.any())
        count = int(np.logical_or.reduce(list(clashes.values())).sum())
        questions.append(_ask(answers, name, order[group == clashes[name].argmax()], count))
    set_aside = dict(answers.set_aside)
    if order.size > kept.size:
        set_aside["repeated rows"] = order.size - kept.size
    first = order[starts]
    ids = [answers.ids[at] for at in first.tolist()]
    texts = {name: [cells[at] for at in first.tolist()] for name, cells in answers.texts.items()}
    return replace(
        answers, ids=ids, rows=answers.rows[first], values=values, texts=texts, questions=questions, set_aside=set_aside
    ), kept


def _merge(
    values: NDArray[np.float64], group: NDArray[np.intp], size: int, rule: str | None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Each group's value, and whether its answers differ. The values come sorted by group."""
    merged, clash = np.full(size, np.nan), np.zeros(size, bool)
    given = ~np.isnan(values)
    values = values[given]
    answered, starts, counts = np.unique(group[given], return_index=True, return_counts=True)
    differ = np.minimum.reduceat(values, starts) != np.maximum.reduceat(values, starts)
    by_rule = {
        "first": values[starts],
        "last": values[starts + counts - 1],
        "mean": np.add.reduceat(values, starts) / counts,
        None: np.full(starts.size, np.nan),
    }
    merged[answered] = np.where(differ, by_rule[rule], values[starts])
    clash[answered] = differ
    return merged, clash


def _ask(answers: Answers, name: str, records: NDArray[np.intp], count: int) -> Question:
    values = answers.values[name]
    first, *rest = records[~np.isnan(values[records])].tolist()
    second = next(at for at in rest if values[at] != values[first])
    message = (
        f"Rows {answers.rows[first]} and {answers.rows[second]} give different values of {name} for "
        f"{quoted(answers.ids[first])}: {number_text(values[first])} and {number_text(values[second])}. "
        + (f"In all, {count:,} ids have answers that differ. " if count > 1 else "")
        + "Which should count?"
    )
    return Question("repeats", message, RULES)
