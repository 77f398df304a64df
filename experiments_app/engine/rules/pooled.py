"""The default rule: one surface fitted to every batch says which cubes to split and which to eliminate."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, prod

import numpy as np

from ..assignment.allocation import spread_order
from ..assignment.menus import build_menu, confirmation_menu, menu_length, representatives
from ..decision import Decision
from ..design import Design
from ..fitting.cells import reduce_rows
from ..fitting.guardrail import fit_guardrail
from ..fitting.process import Process
from ..fitting.recommendation import (
    SURE_SDS,
    Margins,
    Recommendation,
    against_control,
    recommend,
    safest_best,
    sds_inside,
    steering_surface,
)
from ..geometry.carrying import Ground, carry_over
from ..geometry.partition import Partition, in_play
from ..geometry.space import Space
from ..inference.confirmation import confirmation
from ..sheet import History
from .step import Offer, Step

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


def open_study(design: Design, space: Space, history: History, rng: np.random.Generator) -> Step:
    cubes = Partition.whole(space)
    wanted, counts = FIRST_CUBES[space.d], [factor.count or inf for factor in design.factors]
    if prod(counts) <= FEW_MORE * wanted:
        wanted = int(prod(counts))
    while (room := min(wanted - (~cubes.forbidden).sum(), MAX_CUBES // 2 - len(cubes))) > 0:
        if not cubes.edges[~cubes.forbidden].any():
            break
        cubes = cubes.halved(~cubes.forbidden, room)[0]
    ground = Ground(cubes, ~cubes.forbidden, np.arange(len(cubes)), np.zeros(len(cubes), dtype=bool))
    # A pilot narrows the first batch, but nothing is recommended on its word alone.
    return replace(_steer(design, ground, history, None, rng), recommendation=None)


def narrow(design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator) -> Step:
    step = _steer(design, carry_over(space, previous, 1 / FIRST_CUBES[space.d]), history, previous.state["theta"], rng)
    after = len(history.batches)
    if design.confirms(after):
        return replace(step, recommendation=_confirmed(design, space, history, previous, rng))
    leader = step.recommendation
    if design.confirms(after + 1) and (leader is None or (leader.treatment == design.control_treatment).all()):
        return replace(step, next_size=0)  # there is nothing to confirm
    return step


def _confirmed(
    design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator
) -> Recommendation:
    """The treatment stays frozen. A clear confirmation settles whether it or the control is recommended."""
    leader, control = np.array(previous.state["leader"]), design.control_treatment
    test = confirmation(design, space, history)
    if control is None or test is None or test["low"] <= 0 <= test["high"]:
        return Recommendation(leader, previous.control_wins)
    guardrail = fit_guardrail(design, space, history, rng, pilot=True)
    return against_control(space, control, leader, test["estimate"], guardrail)


def _steer(
    design: Design, ground: Ground, history: History, theta: list[float] | None, rng: np.random.Generator
) -> Step:
    cubes, after = ground.cubes, len(history.batches)
    size, parent = _size(design, after), np.arange(len(cubes))
    cells = reduce_rows(design, cubes.space, history, pilot=True) if after or history.pilot else None
    if cells is None:
        return Step(cubes.record(live=ground.live, was_live=ground.live), size, fresh=ground.opened(parent))
    surface = steering_surface(cells, theta, rng)
    guardrail = fit_guardrail(design, cubes.space, history, rng, pilot=True)
    # With no news, the prior alone would narrow the study.
    news = cells.varied and cells.batch[~cells.control].max() == after - 1 and not design.confirms(after)
    contenders = _contenders(surface.mode, guardrail, cubes)
    if news and size:
        chance = _chances([surface.mode], guardrail, cubes, contenders, rng)
        finer, source = _split(cubes, chance, surface.mode.lengths)
        if (contenders[source] & ~finer.forbidden).any():
            cubes, parent = finer, source
    chance = _chances(surface.samples, guardrail, cubes, contenders[parent] & ~cubes.forbidden, rng)
    mean = surface.mode.mean(cubes.centres)
    risk = (1 - KEEP) * surface.mode.signal / (surface.mode.signal + WEAK_SIGNAL)
    live = _survivors(chance, mean, cubes.shares, risk) | ground.fresh[parent] if news else ground.live
    record = cubes.record(
        live=live,
        was_live=ground.live[parent],
        parent=parent,
        estimate=np.where(cubes.forbidden, np.nan, cells.objective(mean)),
        chance=chance if cells.varied else None,
    )
    recommendation = recommend(design, surface, cubes, guardrail, to_confirm=design.confirms(after + 1))
    return Step(record, size, recommendation, surface.mode.theta.tolist(), ground.opened(parent, ~cubes.forbidden))


def offer(design: Design, space: Space, decision: Decision, size: int, rng: np.random.Generator) -> Offer:
    """One treatment near the centre of each live cube, or of as many as the menu may have, played equally."""
    if design.confirms(decision.after + 1):
        return Offer(confirmation_menu(design, np.array(decision.state["leader"])))
    live, theta = np.flatnonzero(in_play(decision.cubes)), decision.state["theta"]
    cubes = Partition.of(space, [decision.cubes[index] for index in live])
    aside = rng.permuted(np.resize([0.25, 0.75], cubes.start.shape[::-1]), axis=1).T
    fractions = np.where(cubes.edges > WIDE_EDGE, aside, 0.5)
    if not (decision.after or theta) and len(design.batches or ()) > 1:  # a lone batch must show the whole surface
        fractions = np.clip(fractions + INSET * (0.5 - cubes.centres) / np.maximum(cubes.edges, 1e-9), 0.02, 0.98)
    treatments = cubes.inside(fractions)
    if space.constraints:
        treatments = np.where(space.allowed(treatments)[:, None], treatments, cubes.representatives)
    points = space.unit(treatments)
    order = spread_order(points, rng)
    if (most := menu_length(design, size)) < len(order):
        lengths = np.exp(theta[: space.d]) if theta else 1
        fresh = np.isin(live[order], decision.state["fresh"])
        order = order[representatives(points[order] / lengths, most, fresh, rng)]
    return Offer(build_menu(design, treatments[order], live[order]))


def _size(design: Design, after: int) -> int:
    return design.sizes[after] if after < len(design.sizes) else 0


def _contenders(process: Process, guardrail: Margins | None, cubes: Partition) -> np.ndarray:
    """Which cubes, eliminated or not, have any real chance of holding the optimum."""
    allowed = ~cubes.forbidden
    centres = cubes.centres[allowed]
    safety = sds_inside(*guardrail.margin(centres)) if guardrail else np.full(len(centres), SURE_SDS)
    leader = centres[safest_best(process.mean(centres), safety)]
    lead, variance = process.against_first(np.vstack([leader, centres]))
    behind = np.full(len(cubes), np.inf)
    behind[allowed] = -lead[1:] / np.sqrt(variance[1:] + 1e-12)
    if guardrail:  # a cube must both beat a safe leader, if there is one, and meet the guardrail
        beaten = behind[allowed] if safety.max() >= SURE_SDS else -np.inf
        behind[allowed] = np.maximum(beaten, min(safety.max(), 0) - safety)
    return behind <= min(CONTENDER_SDS, np.sort(behind)[:MAX_CONTENDERS][-1])


def _chances(
    processes: Sequence[Process],
    guardrail: Margins | None,
    cubes: Partition,
    among: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """How often each cube's centre is the highest in joint draws from the posterior.

    Under a guardrail only those that meet it in the same draw compete. If none does, the nearest to it wins.
    """
    points, wins, count = cubes.centres[among], np.zeros(len(cubes)), DRAWS // (2 * len(processes))
    for process in processes:
        mean, covariance = process.joint(points)
        wobble = rng.standard_normal((count, len(points))) @ np.linalg.cholesky(covariance[:-1, :-1]).T
        draws = np.vstack([mean[:-1] + wobble, mean[:-1] - wobble])
        if guardrail:
            margins = guardrail.draws(points, len(draws), rng)
            draws = np.where(margins >= np.minimum(margins.max(1, keepdims=True), 0), draws, -np.inf)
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
