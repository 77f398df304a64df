"""The treatment to roll out, given a fitted surface."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..design import Design
from ..geometry.partition import Partition, offsets
from ..geometry.space import Space
from .cells import Cells
from .evidence import gather
from .process import Process
from .surface import STEEP_ENDED, STEERING, TRENDING, Surface, fit_surface

REACHES = (0.24, 0.06, 0.012)  # of each range: the search looks this far, in turn, around the best point so far
STOPS = 13  # points tried along each line
BORDER_REACHES = (0.3, 0.15, 0.08, 0.04, 0.015, 0.004)  # likewise, where a constraint or a guardrail may be in the way
CLOUD = 128  # points tried at each of those
BISECTIONS = 12  # bring a forbidden point back to the border, to within a factor's resolution
SURE_SDS = 2.25  # a guardrail is very probably met this far inside it, with room for the report's own fit to agree


class Margins(Protocol):
    """What is believed of a guardrail, at points in unit coordinates. A margin of 0 or more meets it."""

    def margin(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...

    def draws(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray: ...

    def control_margin(self) -> tuple[float, float] | None: ...


@dataclass(frozen=True, eq=False)
class Recommendation:
    treatment: np.ndarray  # (d,) the best within the factors' ranges
    control_wins: bool


def steering_surface(cells: Cells, start: list[float] | None, rng: np.random.Generator) -> Surface:
    """The average of three beliefs. They share one search for hyperparameters, which is most of a fit's cost."""
    mode = fit_surface(gather(cells), STEERING, 0, rng, start).mode
    return Surface(mode, (mode, *(Process(mode.evidence, belief, mode.theta) for belief in (TRENDING, STEEP_ENDED))))


def sds_inside(margin: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """How surely a guardrail is met."""
    return margin / np.maximum(sd, 1e-12 * np.abs(margin) + 1e-300)


def safest_best(heights: np.ndarray, safety: np.ndarray) -> int:
    """The highest of those that very probably meet the guardrail or, if none does, the likeliest to."""
    return int(np.lexsort((-heights, -np.minimum(safety, SURE_SDS)))[0])


def recommend(
    design: Design,
    surface: Surface,
    cubes: Partition,
    guardrail: Margins | None = None,
    *,
    stay_inside: bool = False,
    to_confirm: bool = False,
) -> Recommendation:
    """Climb the posterior mean from the best of these cubes' centres, over deliverable and allowed points only."""
    space, control = cubes.space, design.control_treatment
    search = _Search(space, surface, guardrail)
    first = safest_best(surface.mode.mean(cubes.centres), search.safety(cubes.representatives))
    limits = cubes[np.array([first])] if stay_inside else Partition.whole(space)
    treatment = search.climb(cubes.representatives[first], limits)
    if control is None:
        return Recommendation(treatment, False)
    if to_confirm and (treatment == control).all():  # the control cannot be confirmed against itself
        search = _Search(space, surface, guardrail, barred=control)
        other = search.climb(search.best(cubes.representatives), limits)
        return Recommendation(other if space.allowed(other[None])[0] else treatment, True)
    if not surface.mode.evidence.has_control:
        return Recommendation(treatment, False)
    lead = surface.mean(space.unit(treatment[None]))[0] - surface.control_mean()
    return against_control(space, control, treatment, lead, guardrail)


def against_control(
    space: Space, control: np.ndarray, treatment: np.ndarray, lead: float, guardrail: Margins | None
) -> Recommendation:
    """The constraints come first, then the guardrail, and only then the treatment's lead over the control."""
    if not space.allowed(control[None])[0]:
        return Recommendation(treatment, False)
    safety = np.append(SURE_SDS, _safety(space, guardrail, treatment[None]))
    if guardrail:
        margin = guardrail.control_margin()
        safety[0] = sds_inside(*np.array(margin)) if margin else -np.inf
    return Recommendation(treatment, safest_best(np.array([0, lead]), safety) == 0)


def _safety(space: Space, guardrail: Margins | None, treatments: np.ndarray) -> np.ndarray:
    safety = sds_inside(*guardrail.margin(space.unit(treatments))) if guardrail else SURE_SDS
    return np.where(space.allowed(treatments), safety, -np.inf)


@dataclass(frozen=True, eq=False)
class _Search:
    space: Space
    surface: Surface
    guardrail: Margins | None
    barred: np.ndarray | None = None

    def safety(self, treatments: np.ndarray) -> np.ndarray:
        safety = _safety(self.space, self.guardrail, treatments)
        return safety if self.barred is None else np.where((treatments != self.barred).any(1), safety, -np.inf)

    def best(self, treatments: np.ndarray) -> np.ndarray:
        return treatments[safest_best(self.surface.mean(self.space.unit(treatments)), self.safety(treatments))]

    def climb(self, treatment: np.ndarray, limits: Partition) -> np.ndarray:
        for reach in REACHES:
            treatment = self._along_axes(treatment, reach, limits)
        if self.space.constraints or self.guardrail:
            for turn, reach in enumerate(BORDER_REACHES):
                treatment = self._all_round(treatment, reach, limits, turn)
        return treatment

    def _along_axes(self, treatment: np.ndarray, reach: float, limits: Partition) -> np.ndarray:
        """One line through the point along each axis, and then the point that takes the best of every line."""
        space = self.space
        lines = space.deliverable(space.unit(treatment[None]) + np.linspace(-reach, reach, STOPS)[:, None])
        lines = np.vstack([treatment, np.clip(lines, limits.lowest, limits.highest)])
        moves = np.where(np.eye(space.d, dtype=bool)[:, None], lines, treatment).reshape(-1, space.d)
        heights = self.surface.mean(space.unit(moves))
        if space.d > 1:
            together = lines[heights.reshape(space.d, -1).argmax(1), np.arange(space.d)][None]
            moves, heights = np.vstack([moves, together]), np.append(heights, self.surface.mean(space.unit(together)))
        return moves[safest_best(heights, self.safety(moves))]

    def _all_round(self, treatment: np.ndarray, reach: float, limits: Partition, turn: int) -> np.ndarray:
        """A slanting border blocks every axis, so look in all directions, and on the border itself."""
        space = self.space
        cloud = space.deliverable(space.unit(treatment[None]) + reach * offsets(CLOUD, space.d, turn))
        cloud = np.vstack([treatment, np.clip(cloud, limits.lowest, limits.highest)])
        allowed = space.allowed(cloud)
        if allowed.all() or not allowed.any():
            return self.best(cloud)
        outside = cloud[~allowed]
        inside = np.resize(cloud[allowed], outside.shape)
        for _ in range(BISECTIONS):
            middle = space.deliverable((space.unit(inside) + space.unit(outside)) / 2)
            good = space.allowed(middle)[:, None]
            inside, outside = np.where(good, middle, inside), np.where(good, outside, middle)
        return self.best(np.vstack([cloud[allowed], inside]))
