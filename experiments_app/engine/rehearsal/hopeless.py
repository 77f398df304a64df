"""Designs that can be seen not to learn without simulating them, and the changes that mend them."""

import math
from typing import Any

import numpy as np

from ..design import Design
from ..rules.schedule import Schedule, full_size
from .plans import as_pooled, divided

LATEST_START = 0.5  # of the participants: narrowing that cannot begin until later has too few left to help


def launch_warnings(design: Design) -> list[dict[str, Any]]:
    return [warning for check in (_classic, _too_few) if (warning := check(design))]


def blind_participants(design: Design) -> int:
    """How many the classic rule assigns before it could eliminate a cube, even on the steepest surface it allows."""
    schedule, slope, spent = Schedule.of(design), design.rule.lipschitz or 1, 0
    for batch in range(1, schedule.max_batches + 1):
        along = 2 ** (batch - 1)
        spent += full_size(design, batch, math.prod(min(along, factor.count or along) for factor in design.factors))
        if schedule.threshold(batch) < slope * (1 - 1 / along):  # the furthest apart that two cubes' means can be
            return min(spent, design.total)
    return design.total


def _classic(design: Design) -> dict[str, Any] | None:
    if design.rule.name != "classic" or (blind := blind_participants(design)) <= LATEST_START * design.total:
        return None
    until = "before it runs out of them" if blind == design.total else f"until it has used {blind:,} of them"
    changes = as_pooled(design)
    return {
        "message": f"With {design.total:,} {design.size_noun}s, the classic rule cannot be expected to drop a single "
        f"treatment {until}, so it would do little better than assigning treatments at random.",
        "fix": f"Use the pooled rule, with the same {design.size_noun}s in {len(changes['batches'])} batches",
        "changes": changes,
    }


def _too_few(design: Design) -> dict[str, Any] | None:
    """The simplest surface with a peak has a level, and a slope and a bend for each factor. Noise is one more."""
    unknowns = 2 + sum(min((factor.count or 3) - 1, 2) for factor in design.factors)
    if design.batches is None or sum(design.batches) * design.adaptive_share >= unknowns:
        return None
    counted, count = f"{design.size_noun}s", len(design.batches)
    total = count * max(math.ceil(unknowns / design.adaptive_share), design.least_batch)
    return {
        "message": f"Too few {counted} get an adaptive treatment to show even a simple curve, which has {unknowns} "
        "unknowns here. Enlarge the study, then rehearse it to see whether that is enough.",
        "fix": f"Use {total:,} {counted}, so that each batch could show a curve",
        "changes": {"batches": divided(total, np.ones(count))},
    }
