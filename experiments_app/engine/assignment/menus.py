"""Which treatments a batch offers, and in what shares."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from ..design import Design
from ..sheet import ADAPTIVE, ANCHOR, CONFIRMATION, CONTROL, Menu

SWEEPS = 4  # of exchanges; more seldom change a menu


def build_menu(design: Design, treatments: np.ndarray, cubes: np.ndarray) -> Menu:
    """Equal shares for one treatment in each of these cubes, after the anchors' shares and the control's."""
    fixed = [[part.treatment[factor.name] for factor in design.factors] for part in design.fixed]
    arms = [ADAPTIVE] * len(cubes) + [ANCHOR] * len(design.anchors) + [CONTROL] * bool(design.control)
    shares = [design.adaptive_share / len(cubes)] * len(cubes) + [part.share for part in design.fixed]
    return Menu(
        np.vstack([treatments, *fixed]), np.array(arms), np.r_[cubes, np.full(len(fixed), -1)], np.array(shares)
    )


def confirmation_menu(design: Design, treatment: np.ndarray) -> Menu:
    control = design.control_treatment
    assert control is not None
    return Menu(np.vstack([treatment, control]), np.array([CONFIRMATION, CONTROL]), np.full(2, -1), np.full(2, 0.5))


def menu_length(design: Design, size: int) -> int:
    """The most adaptive treatments that a batch of this size may have, within its cap and its replicates."""
    most = (design.menu and design.menu.most) or np.iinfo(int).max
    if design.replicates:
        most = min(most, math.floor(round(size * design.adaptive_share / design.replicates, 7)))
    return most


def representatives(points: np.ndarray, count: int, fresh: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rising indices of so many points that are spread as all of them are, with a fresh one if there is any.

    A systematic sample is improved by exchanges that lessen its energy distance from the whole. The centres of
    clusters would huddle in the middle, and show less of the surface's slope.
    """
    distance = cdist(points, points)
    chosen = ((np.arange(count) + rng.random()) * len(points) / count).astype(int)
    if fresh.any() and not fresh[chosen].any():
        chosen[0] = fresh.argmax()
    remoteness, apart = count * distance.mean(1), distance[chosen].sum(0)
    for slot in [*range(count)] * SWEEPS:
        others = np.delete(chosen, slot)
        apart -= distance[chosen[slot]]
        energy = np.round(remoteness - apart, 9)
        energy[others] = np.inf
        if fresh.any() and not fresh[others].any():
            energy[~fresh] = np.inf
        chosen[slot] = energy.argmin()
        apart += distance[chosen[slot]]
    return np.sort(chosen)
