"""The default rule: one surface fitted to every batch says which cubes to split and which to eliminate."""

from collections.abc import Sequence
from math import inf, prod

import numpy as np

from .allocation import build_menu, randomise, spread_order
from .cells import reduce_rows
from .decision import Decision
from .design import Design
from .partition import Partition, in_play
from .process import Process
from .recommendation import recommend, steering_surface
from .sheet import History, Sheet
from .space import Space
from .step import Step

FIRST_CUBES = {1: 16, 2: 64, 3: 64, 4: 128, 5: 256, 6: 256}  # by number of factors: fine enough to learn from at once
FEW_MORE = 1.5  # a space with at most this many treatments to a first cube gets a cube for each, so none goes untried
MAX_CUBES = 2000  # bounds a decision's time and size
MAX_CONTENDERS = 256  # cubes that enter the joint draws, whose cost grows with the cube of their number
CONTENDER_SDS = 3.0  # a cube further than this behind the leader would win almost no draws
DRAWS = 900  # resolve a chance of one in a few hundred
KEEP = 0.83  # the chance that the live cubes hold the optimum; modest, because a mistake can be reinstated
WEAK_SIGNAL = 4.0  # here the risk of 1 - KEEP is halved, and below it fades: such chances come from the prior
SPLIT_CHANCE = 1 / 64  # a likelier cube is split, so that a few dozen stay live
SPLITS = 3  # of one cube in one decision
FINEST_EDGE = 0.04  # of the length scale: the surface is as good as flat across a smaller cube
INSET = 0.16  # the blind first batch leans this share of the way to the middle, since extremes cost participants most
WIDE_EDGE = 0.3  # along a wider edge, centres alone would give a factor too few values to show a curve


def open_study(design: Design, space: Space) -> Step:
    cubes = Partition.whole(space)
    wanted, counts = FIRST_CUBES[space.d], [factor.count or inf for factor in design.factors]
    if prod(counts) <= FEW_MORE * wanted:
        wanted = int(prod(counts))
    while (room := wanted - len(cubes)) and (cubes.edges > 0).any():
        edges = np.where(cubes.edges > 0, np.round(cubes.edges, 9), -1)  # rounded, so that equal edges go in order
        chosen = np.zeros(len(cubes), dtype=bool)
        chosen[np.argsort(-edges.max(1), kind="stable")[:room]] = True
        cubes = cubes.split(chosen, edges.argmax(1))[0]
    live = np.ones(len(cubes), dtype=bool)
    return Step(cubes.record(live=live, was_live=live), _size(design, 0))


def narrow(design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator) -> Step:
    size = _size(design, len(history.batches))
    cubes, was_live = Partition.of(space, previous.cubes), in_play(previous.cubes)
    cells = reduce_rows(design, space, history)
    if cells is None:
        return Step(cubes.record(live=was_live, was_live=was_live), size)
    surface = steering_surface(cells, previous.state["theta"], rng)
    # With no news, the prior alone would narrow the study.
    news = cells.varied and cells.batch[~cells.control].max() == previous.after
    parent = np.arange(len(cubes))
    contenders = _contenders(surface.mode, cubes)
    if news and size:
        chance = _chances([surface.mode], cubes, contenders, rng)
        cubes, parent = _split(cubes, chance, surface.mode.lengths)
    chance = _chances(surface.samples, cubes, contenders[parent], rng)
    mean = surface.mode.mean(cubes.centres)
    risk = (1 - KEEP) * surface.mode.signal / (surface.mode.signal + WEAK_SIGNAL)
    live = _survivors(chance, mean, cubes.shares, risk) if news else was_live
    record = cubes.record(
        live=live,
        was_live=was_live[parent],
        parent=parent,
        estimate=cells.objective(mean),
        chance=chance if cells.varied else None,
    )
    return Step(record, size, recommend(surface, cubes), surface.mode.theta.tolist())


def assign(design: Design, space: Space, decision: Decision, rng: np.random.Generator) -> Sheet:
    """One treatment near the centre of each live cube, played equally."""
    live = np.flatnonzero(in_play(decision.cubes))
    cubes = Partition.of(space, [decision.cubes[index] for index in live])
    aside = rng.permuted(np.resize([0.25, 0.75], cubes.start.shape[::-1]), axis=1).T
    fractions = np.where(cubes.edges > WIDE_EDGE, aside, 0.5)
    if not decision.after and _size(design, 1):  # a lone batch must show the whole surface by itself
        fractions = np.clip(fractions + INSET * (0.5 - cubes.centres) / np.maximum(cubes.edges, 1e-9), 0.02, 0.98)
    treatments = cubes.inside(fractions)
    order = spread_order(space.unit(treatments), rng)
    menu = build_menu(design, treatments[order], live[order])
    return Sheet(space.names, menu, randomise(menu.probability, decision.next_size, rng))


def _size(design: Design, after: int) -> int:
    return (*(design.batches or ()), 0)[after]


def _contenders(process: Process, cubes: Partition) -> np.ndarray:
    """Which cubes, eliminated or not, have any real chance of holding the optimum."""
    leader = cubes.centres[process.mean(cubes.centres).argmax()]
    lead, variance = process.against_first(np.vstack([leader, cubes.centres]))
    behind = -lead[1:] / np.sqrt(variance[1:] + 1e-12)
    return behind <= min(CONTENDER_SDS, np.sort(behind)[:MAX_CONTENDERS][-1])


def _chances(processes: Sequence[Process], cubes: Partition, among: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """How often each cube's centre is the highest in joint draws from the posterior."""
    points, wins = cubes.centres[among], np.zeros(len(cubes))
    for process in processes:
        mean, covariance = process.joint(points)
        normal = rng.standard_normal((DRAWS // (2 * len(processes)), len(points)))
        wobble = normal @ np.linalg.cholesky(covariance[:-1, :-1]).T
        for draws in (mean[:-1] + wobble, mean[:-1] - wobble):
            wins[among] += np.bincount(draws.argmax(1), minlength=len(points))
    return wins / wins.sum()


def _split(cubes: Partition, chance: np.ndarray, lengths: np.ndarray) -> tuple[Partition, np.ndarray]:
    """Halve the likely cubes, each along the edge that is longest for its factor's length scale."""
    parent = np.arange(len(cubes))
    for _ in range(SPLITS):
        relative = cubes.edges / lengths
        chosen = (chance > SPLIT_CHANCE) & (relative.max(1) > FINEST_EDGE)
        if not chosen.any() or len(cubes) + chosen.sum() > MAX_CUBES:
            break
        cubes, source = cubes.split(chosen, relative.argmax(1))
        parent, chance = parent[source], (chance / (1 + chosen))[source]
    return cubes, parent


def _survivors(chance: np.ndarray, mean: np.ndarray, shares: np.ndarray, risk: float) -> np.ndarray:
    """Drop the cubes that are least likely for their size, up to this chance of dropping the optimum."""
    worst_first = np.lexsort((mean, chance / shares))
    live = np.zeros(len(chance), dtype=bool)
    live[worst_first] = np.cumsum(chance[worst_first]) > risk
    return live
