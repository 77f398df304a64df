"""Who gets what: a menu's shares turned into rows, with exact probabilities."""

import numpy as np

from .design import Design
from .sheet import ADAPTIVE, CONTROL, Menu


def build_menu(design: Design, treatments: np.ndarray, cubes: np.ndarray) -> Menu:
    """Equal shares for one treatment in each of these cubes, after the control's share."""
    share = design.control.share if design.control else 0
    arm, probability = np.full(len(cubes), ADAPTIVE), np.full(len(cubes), (1 - share) / len(cubes))
    control = design.control_treatment
    if control is None:
        return Menu(treatments, arm, cubes, probability)
    return Menu(
        np.vstack([treatments, control]), np.append(arm, CONTROL), np.append(cubes, -1), np.append(probability, share)
    )


def randomise(shares: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's entry, by systematic sampling from a random start and then a shuffle.

    Every count is its share of the rows rounded up or down, and equals that share on average, so a row's chance of an
    entry is exactly the entry's share. The same holds for every run of neighbouring entries.
    """
    ends = np.round(np.cumsum(shares) / shares.sum() * rows, 7)  # so that whole shares are whole, despite float error
    counts = np.diff(np.floor(ends + rng.random()), prepend=0).astype(int)
    return rng.permutation(np.repeat(np.arange(len(shares)), counts))


def spread_order(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order that keeps near points together, so that a systematic sample of them covers the space.

    The points are halved along each axis in turn. A coin says which half comes first, or else a sample's stride could
    fall in step with an axis and never vary it.
    """
    group = np.zeros(len(points), dtype=int)
    for level in range((len(points) - 1).bit_length()):
        order = np.lexsort((points[:, level % points.shape[1]], group))
        sizes = np.bincount(group)
        rank = np.empty_like(group)
        rank[order] = np.arange(len(points))
        upper = rank >= (np.cumsum(sizes) - sizes / 2)[group]
        group = 2 * group + (upper ^ (rng.random(len(sizes)) < 0.5)[group])
    return np.argsort(group, kind="stable")
