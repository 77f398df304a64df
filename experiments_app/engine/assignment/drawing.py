"""A batch's sheet: its menu is fixed, the units and the money are checked, and only then is anything randomised."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..decision import Decision
from ..design import Design
from ..fitting.grouping import group_points
from ..geometry.partition import Partition
from ..geometry.space import Space
from ..rules.step import NarrowingRule, Offer
from ..sheet import History, Menu, Sheet, Shortfall
from .allocation import randomise, randomise_within
from .budget import committed, costliest_draw, sheet_cost
from .enrolment import Candidates

ATTEMPTS = 50  # at an allowed point in a cube, before a row takes the one that is known
PENNY = 1e-12  # of the budget: float error in a sum of costs


def draw(
    design: Design,
    rule: NarrowingRule,
    decision: Decision,
    history: History,
    stream: Callable[[], np.random.Generator],
    enrolling: np.random.Generator,
) -> Sheet:
    """`stream` starts the same generator at each call, so that a menu that was priced is the menu that is drawn."""
    space, batch = Space.of(design), decision.after + 1
    candidates = Candidates.of(design, history, batch)
    spent = committed(design, history) if design.budget else 0.0

    def worst(size: int) -> float:
        rows = np.ones(size) if candidates is None else candidates.largest_draw(size)
        return costliest_draw(design, rule.offer(design, space, decision, size, stream()), rows)

    size, rng = _checked_size(design, decision, candidates, spent, worst), stream()
    offer, unit = rule.offer(design, space, decision, size, rng), None
    if candidates is None:
        entry = randomise(offer.menu.probability, size, rng)
    else:
        drawn = candidates.draw(size, enrolling)
        entry = randomise_within(offer.menu.probability, candidates.stratum[drawn], rng)
        entry, unit = np.repeat(entry, candidates.rows[drawn]), candidates.members(drawn)
    menu, choice = (offer.menu, entry) if offer.within is None else _scattered(offer, offer.within, entry, rng)
    sheet = Sheet(space.names, menu, choice, unit)
    return replace(sheet, cost=sheet_cost(design, space, history, sheet, spent)) if design.budget else sheet


def _checked_size(
    design: Design, decision: Decision, candidates: Candidates | None, spent: float, worst: Callable[[int], float]
) -> int:
    batch, wanted = decision.after + 1, decision.next_size
    least = 2 * max(design.replicates, 1) if design.confirms(batch) else design.least_batch
    size = wanted if candidates is None else min(wanted, len(candidates))
    counted, by_wave = "clusters" if design.clustered else "units", design.roster and design.roster.wave
    total = design.budget and design.budget.total

    def affordable(size: int) -> bool:
        return not total or spent + worst(size) <= total * (1 + PENNY)

    if by_wave and not size:
        raise Shortfall("units", f"The roster has no {counted} in wave {batch}. Add them, or finish the study.", 0)
    if size < wanted and not by_wave:
        message = f"Batch {batch} needs {wanted:,} {counted}, but the roster has {size:,} left to draw."
        raise Shortfall("units", message, _largest(least, size, affordable))
    if size < least:
        message = f"Batch {batch} needs {least:,} {counted} to give every treatment its share, but has {size:,}."
        raise Shortfall("replicates", message, 0)
    if design.budget and total and not affordable(size):
        cost, left = (f"{x:,.2f}".removesuffix(".00") for x in (worst(size), max(total - spent, 0)))
        unit = f" {design.budget.unit}" if design.budget.unit else ""
        message = f"Batch {batch} could cost up to {cost}{unit}, but the budget has {left}{unit} left."
        raise Shortfall("money", message, _largest(least, size, affordable))
    return size


def _largest(least: int, most: int, affordable: Callable[[int], bool]) -> int:
    """By bisection, which only ever settles on a size that it has priced. 0 if there is none."""
    good, bad = least - 1, most + 1
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if affordable(middle) else (good, middle)
    return good if good >= least else 0


def _scattered(offer: Offer, cubes: Partition, entry: np.ndarray, rng: np.random.Generator) -> tuple[Menu, np.ndarray]:
    """Each adaptive row drawn uniformly from the allowed part of its cube, and an entry per distinct treatment."""
    by_cube, space = offer.menu, cubes.space
    treatments, cube = by_cube.treatments[entry], by_cube.cube[entry]
    waiting = np.flatnonzero(cube >= 0)
    for _ in range(ATTEMPTS):
        tried = cubes[cube[waiting]].inside(rng.random((len(waiting), space.d)))
        allowed = space.allowed(tried)
        treatments[waiting[allowed]], waiting = tried[allowed], waiting[~allowed]
        if not len(waiting):
            break
    choice = group_points(np.column_stack([treatments, entry]), np.ones(len(entry)), most=len(entry))
    row = np.empty(choice.max() + 1, dtype=int)
    row[choice] = np.arange(len(choice))
    return Menu(treatments[row], by_cube.arm[entry[row]], cube[row], by_cube.probability[entry[row]]), choice
