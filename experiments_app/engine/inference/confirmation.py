"""The confirmation batch on its own: a plain difference of two means, which owes nothing to any fitted surface."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..design import Design
from ..fitting.cells import objective_of
from ..fitting.rows import binary_step, results_of, working_unit
from ..geometry.space import Space
from ..sheet import CONFIRMATION, CONTROL, History

LEAST_FREEDOM = 3  # strata that leave fewer degrees of freedom than this are ignored, which only widens the interval


def confirmation(design: Design, space: Space, history: History) -> dict[str, Any] | None:
    """The gain over the control, with its 95% interval. None until each arm has two results, or two clusters."""
    played = next((each for each in reversed(history.batches) if CONFIRMATION in each.sheet.menu.arm), None)
    if played is None:
        return None
    menu, roster, values = played.sheet.menu, history.roster, design.sign * objective_of(design, played)
    values[~np.isin(menu.arm, (CONFIRMATION, CONTROL))[played.sheet.choice]] = np.nan
    results = results_of(played.sheet, values, roster)
    arm = (menu.arm == CONFIRMATION)[results.entry].astype(int)
    count = np.bincount(arm, minlength=2)
    if count.min() < 2:
        return None
    stratum = np.zeros_like(arm) if roster is None or roster.stratum is None else results.shared(roster.stratum)
    unit = working_unit(results.value)
    variance, freedom = _variance(results.value / unit, arm, np.unique(stratum, return_inverse=True)[1])
    # As if one more binary answer in each arm had gone the other way: a run of zeros is not certainty.
    variance += float(((binary_step(design, design.formula) / unit * len(arm) / results.rows / count) ** 2).sum())
    control, treated = np.bincount(arm, results.value) / count
    estimate, reach = float(treated - control), float(stdtrit(freedom, 0.975) * np.sqrt(variance) * unit)
    treatment = space.named(menu.treatments[menu.arm == CONFIRMATION][0])
    return {"treatment": treatment, "estimate": estimate, "low": estimate - reach, "high": estimate + reach}


def _variance(value: np.ndarray, arm: np.ndarray, stratum: np.ndarray) -> tuple[float, float]:
    """Of the difference between the arms' means, with its degrees of freedom. Without strata this is Welch's."""
    count, size = np.bincount(arm), np.bincount(stratum)
    left = len(value) - len(size) - 1
    offset = arm - (np.bincount(stratum, arm) / size)[stratum]
    if len(size) > 1 and (left < LEAST_FREEDOM or not offset.any()):
        return _variance(value, arm, np.zeros_like(stratum))
    untreated = value - arm * (offset @ value) / (offset @ offset)
    level = np.bincount(stratum, untreated) / size
    squares = np.bincount(arm, (untreated - level[stratum]) ** 2) * (len(value) - 2) / left
    by_arm = squares / (count - 1) / count
    # Odd numbers and missing results leave a stratum uneven between the arms, so some of its level gets through.
    uneven = np.bincount(stratum, np.where(arm, 1 / count[1], -1 / count[0]))
    between = float(((uneven * (level - untreated.mean())) ** 2).sum())
    welch = by_arm.sum() ** 2 / (by_arm**2 / (count - 1)).sum() if by_arm.any() else left
    return float(by_arm.sum()) + between, float(min(welch, left))
