"""Algorithm 1 of "Batched Lipschitz Bandits", as printed. Comments give its line numbers."""

import numpy as np

from ..assignment.allocation import spread_order
from ..assignment.menus import build_menu
from ..decision import Decision
from ..design import Design
from ..fitting.cells import objective_of, reduce_rows
from ..fitting.recommendation import recommend, steering_surface
from ..geometry.carrying import carry_over
from ..geometry.partition import Partition, in_play
from ..geometry.space import Space
from ..sheet import History, Played
from .schedule import Schedule, full_size
from .step import Offer, Step

MAX_CUBES = 20_000  # splitting stops here; only a noise set far too low for the study's size comes near it


def open_study(design: Design, space: Space, history: History, rng: np.random.Generator) -> Step:  # line 2
    live = np.ones(1, dtype=bool)
    return Step(Partition.whole(space).record(live=live, was_live=live), min(full_size(design, 1, 1), design.total))


def narrow(design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator) -> Step:
    schedule, batch, played = Schedule.of(design), len(history.batches), history.batches[-1]
    left = max(design.total - sum(len(earlier.sheet) for earlier in history.batches), 0)
    ground = carry_over(space, previous, max(cube.share for cube in previous.cubes if cube.in_play))
    cubes, was_live = ground.cubes, ground.live
    means = _cube_means(design, played, len(previous.cubes))[ground.source]  # line 6
    means[ground.fresh | ~was_live] = np.nan

    live = was_live
    played_cubes = int(in_play(previous.cubes).sum())
    complete = batch <= schedule.max_batches and len(played.sheet) >= full_size(design, batch, played_cubes)
    if complete and not np.isnan(means).all():
        gaps = np.nanmax(design.sign * means) - design.sign * means
        live = was_live & ~(gaps > schedule.threshold(batch))  # line 7; a cube with no results stays

    parent = np.arange(len(cubes))
    if left and len(cubes) + live.sum() * (2**space.d - 1) <= MAX_CUBES:
        for axis in range(space.d):  # line 8
            finer, source = cubes.split(live[parent], axis)
            if (live[parent[source]] & ~finer.forbidden).any():
                cubes, parent = finer, parent[source]
    live = live[parent] & ~cubes.forbidden
    record = cubes.record(live=live, was_live=was_live[parent], parent=parent, estimate=means[parent])
    size = min(full_size(design, batch + 1, int(live.sum())), left)  # line 5
    if batch >= schedule.max_batches:
        size = left  # line 11

    # The algorithm names no winner. The surface picks one among its survivors, and has no say in any sheet.
    cells = reduce_rows(design, space, history, pilot=True)
    if cells is None:
        return Step(record, size)
    surface = steering_surface(cells, previous.state["theta"], rng)
    return Step(record, size, recommend(design, surface, cubes[live], stay_inside=True), surface.mode.theta.tolist())


def offer(design: Design, space: Space, decision: Decision, size: int, rng: np.random.Generator) -> Offer:
    """Rows shared equally among the live cubes, each then drawn uniformly inside its cube."""
    cubes, live = Partition.of(space, decision.cubes), np.flatnonzero(in_play(decision.cubes))
    live = live[spread_order(cubes.centres[live], rng)]
    return Offer(build_menu(design, cubes.representatives[live], live), within=cubes)


def _cube_means(design: Design, played: Played, cubes: int) -> np.ndarray:
    """Each cube's mean objective in this batch alone; NaN without results."""
    values, cube = objective_of(design, played), played.sheet.menu.cube[played.sheet.choice]
    usable = ~np.isnan(values) & (cube >= 0)
    count = np.bincount(cube[usable], minlength=cubes)
    return np.bincount(cube[usable], values[usable], minlength=cubes) / np.where(count, count, np.nan)
