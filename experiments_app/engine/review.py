"""Reasons to hold a batch for a second look before its results steer the study.

A false alarm costs a day and teaches people to ignore the next one, so each check is set to trouble few clean batches.
"""

from dataclasses import replace
from typing import Any

from .blanks import skipped_questions, undefined_values, uneven_response
from .design import Design
from .magnitudes import changed_scale, wild_values
from .sheet import History


def concerns(design: Design, history: History) -> list[dict[str, Any]]:
    """What looks wrong with the history's last batch, as JSON. Empty if nothing does."""
    if not history.batches:
        return []
    *earlier, last = (replace(played, outcomes=design.completed(played.outcomes)) for played in history.batches)
    # Skipped questions would also show as uneven response, for which the remedy is a different one.
    found = skipped_questions(design, last) or uneven_response(design, last, history.roster)
    found += undefined_values(design, last)
    numbers = [each for each in design.outcomes if each.kind == "number" and each.name in design.needed_outcomes]
    for outcome in numbers:
        if outcome.name in last.outcomes:
            found += changed_scale(design, outcome, last, earlier) or wild_values(
                design, outcome, last, earlier, len(numbers)
            )
    return [concern.to_dict() for concern in found]
