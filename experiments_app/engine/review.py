"""Reasons to hold a batch for a second look before its results steer the study.

A false alarm costs a day and teaches people to ignore the next one, so each check is set to trouble few clean batches.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .checks.blanks import skipped_questions, undefined_values, uneven_response
from .checks.magnitudes import changed_scale, wild_values
from .design import Design, Outcome
from .sheet import History, Played


def concerns(design: Design, history: History) -> list[dict[str, Any]]:
    """What looks wrong with the history's last batch, as JSON. Empty if nothing does."""
    if not history.batches:
        return []
    *earlier, last = (replace(played, outcomes=design.completed(played.outcomes)) for played in history.batches)
    # Skipped questions would also show as uneven response, for which the remedy is a different one.
    found = skipped_questions(design, last) or uneven_response(design, last, history.roster)
    found += undefined_values(design, last)
    numbers = _numbers(design)
    for outcome in numbers:
        if outcome.name in last.outcomes:
            found += changed_scale(design, outcome, last, earlier) or wild_values(
                design, outcome, last, earlier, len(numbers)
            )
    return [concern.to_dict() for concern in found]


def late_doubts(design: Design, played: Played, late: Mapping[str, np.ndarray]) -> Iterator[tuple[str, int, str]]:
    """Late or corrected values that are out of keeping with the rest of their closed batch, which cannot be held.

    `late` is NaN where it changes nothing. Each doubt is an outcome, a row of the sheet and a sentence.
    """
    numbers = _numbers(design)
    for outcome in numbers:
        name, new = outcome.name, ~np.isnan(late[outcome.name])
        if not new.any():
            continue
        kept = Played(played.sheet, {name: np.where(new, np.nan, played.outcomes[name])})
        if changed_scale(design, outcome, Played(played.sheet, {name: late[name]}), [kept]):
            yield name, int(new.argmax()), f"{name} seems to be in other units than in the rest of its batch."
            continue
        merged = Played(played.sheet, {**played.outcomes, name: np.where(new, late[name], played.outcomes[name])})
        for concern in wild_values(design, outcome, merged, [], len(numbers)):
            for row in filter(new.__getitem__, concern.rows):
                yield name, int(row), f"{name} is {late[name][row]:,.10g}, far from the rest of its batch."


def _numbers(design: Design) -> list[Outcome]:
    return [each for each in design.outcomes if each.kind == "number" and each.name in design.needed_outcomes]
