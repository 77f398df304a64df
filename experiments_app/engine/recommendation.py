"""The treatment to roll out, given a fitted surface."""

from dataclasses import dataclass

import numpy as np

from .cells import Cells
from .evidence import gather
from .partition import Partition
from .process import Process
from .surface import STEEP_ENDED, STEERING, TRENDING, Surface, fit_surface

REACHES = (0.24, 0.06, 0.012)  # of each range: the search looks this far, in turn, around the best point so far
STOPS = 13  # points tried along each line


@dataclass(frozen=True, eq=False)
class Recommendation:
    treatment: np.ndarray  # (d,) the best within the factors' ranges
    control_wins: bool


def steering_surface(cells: Cells, start: list[float] | None, rng: np.random.Generator) -> Surface:
    """The average of three beliefs. They share one search for hyperparameters, which is most of a fit's cost."""
    mode = fit_surface(gather(cells), STEERING, 0, rng, start).mode
    return Surface(mode, (mode, *(Process(mode.evidence, belief, mode.theta) for belief in (TRENDING, STEEP_ENDED))))


def recommend(surface: Surface, cubes: Partition, *, stay_inside: bool = False) -> Recommendation:
    """Climb the posterior mean from the best of these cubes' centres, over deliverable points only."""
    space = cubes.space
    cube = cubes[np.argmax(surface.mode.mean(cubes.centres), keepdims=True)]
    limits = cube if stay_inside else Partition.whole(space)
    treatment = cube.inside(np.full((1, space.d), 0.5))
    for reach in REACHES:
        point = space.unit(treatment)
        lines = space.deliverable(point + np.linspace(-reach, reach, STOPS)[:, None])
        lines = np.vstack([treatment, np.clip(lines, limits.lowest, limits.highest)])
        # One line through the point along each axis, and then the point that takes the best of every line.
        moves = np.where(np.eye(space.d, dtype=bool)[:, None], lines, treatment)
        heights = surface.mean(space.unit(moves.reshape(-1, space.d))).reshape(space.d, -1)
        together = lines[heights.argmax(1), np.arange(space.d)][None]
        treatment, height = moves.reshape(-1, space.d)[heights.argmax()][None], heights.max()
        if space.d > 1 and (combined := surface.mean(space.unit(together))[0]) > height:
            treatment, height = together, combined
    return Recommendation(treatment[0], bool(surface.mode.evidence.has_control and surface.control_mean() >= height))
