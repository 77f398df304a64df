"""The confirmation batch on its own: a plain difference of two means, which owes nothing to any fitted surface."""

from typing import Any

import numpy as np

from ..design import Design
from ..geometry.space import Space
from ..sheet import CONFIRMATION, CONTROL, History
from .differences import Arms


def confirmation(design: Design, space: Space, history: History) -> dict[str, Any] | None:
    """The gain over the control, with its 95% interval. None until each arm has two results, or two clusters."""
    played = next((each for each in reversed(history.batches) if CONFIRMATION in each.sheet.menu.arm), None)
    if played is None:
        return None
    menu = played.sheet.menu
    arms = Arms.of(design, design.formula, design.sign, played, history.roster)
    found = arms.difference(menu.arm == CONFIRMATION, menu.arm == CONTROL, even=True)
    treatment = menu.treatments[np.argmax(menu.arm == CONFIRMATION)]
    return {"treatment": space.named(treatment), **found.interval()} if found else None
