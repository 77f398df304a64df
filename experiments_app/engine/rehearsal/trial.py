"""The ordinary trial that a design is set beside: a grid of equal arms, with the same control, anchors and units."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.special import fdtrc, stdtrit

from ..assignment.drawing import draw
from ..assignment.menus import build_menu, menu_length, representatives
from ..decision import Decision
from ..design import Design
from ..fitting.rows import evaluate, results_of
from ..geometry.partition import Partition
from ..geometry.space import Space
from ..narrowing import appraise, decide
from ..rules import pooled
from ..rules.step import Offer
from ..sheet import CONTROL, History, Played
from ..simulation import Responder
from .truths import weighted_moments

LEVELS = {1: 8, 2: 4, 3: 3, 4: 2, 5: 2, 6: 2}  # of each factor, by number of factors
SPARE = 256  # allowed treatments from which arms are picked, when constraints forbid most of the grid
SIGNIFICANCE = 0.05


@dataclass(frozen=True, eq=False)
class _FixedArms:
    """A narrowing rule that offers the same arms whatever it has seen."""

    arms: np.ndarray
    open_study = staticmethod(pooled.open_study)
    narrow = staticmethod(pooled.narrow)

    def offer(self, design: Design, space: Space, decision: Decision, size: int, rng: np.random.Generator) -> Offer:
        return Offer(build_menu(design, self.arms, np.zeros(len(self.arms), dtype=int)))


def run_trial(
    design: Design,
    sizes: list[int],
    history: History,
    everywhere: np.ndarray,
    respond: Responder,
    rng: np.random.Generator,
) -> tuple[History, dict[str, Any]]:
    """The trial's batches, and its report from the product's own fit. It is one batch, if the roster allows that."""
    if not (design.roster and (design.roster.wave or design.roster.reusable)):
        sizes = [sum(sizes)]
    unadaptive = {"rule": None, "participants": None, "confirmation": None, "budget": None, "batches": sizes}
    trial = design.changed(unadaptive | {"menu": None})
    rule, opening = _FixedArms(_arms(design, sum(sizes), everywhere, rng)), decide(trial, history, 0)
    for after, size in enumerate(sizes):
        planned = replace(opening, after=after, next_size=size)
        sheet = draw(trial, rule, planned, history, lambda: rng, rng)
        history = replace(history, batches=(*history.batches, Played(sheet, respond(sheet, rng))), previous=planned)
    return history, appraise(trial, history, decide(trial, history, len(sizes))).report


def _arms(design: Design, size: int, everywhere: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    space = Space.of(design)
    fractions = (np.array([*product(range(LEVELS[space.d]), repeat=space.d)]) + 0.5) / LEVELS[space.d]
    grid = np.unique(Partition.whole(space)[np.zeros(len(fractions), dtype=int)].inside(fractions), axis=0)
    arms = grid[space.allowed(grid)]
    if 2 * len(arms) <= len(grid):
        arms = rng.permutation(everywhere)[:SPARE]
    most = max(min(len(grid), menu_length(design, size), int(size * design.adaptive_share / 2)), 2)
    if len(arms) <= most:
        return arms
    return arms[representatives(space.unit(arms), most, np.zeros(len(arms), dtype=bool), rng)]


def best_arm(design: Design, history: History) -> dict[str, Any]:
    """A report from the arms' plain means: an F test between them, and Bonferroni's interval against the control."""
    menu = history.batches[0].sheet.menu
    count, mean, variance = _by_arm(design, design.formula, history)
    control, score = menu.arm == CONTROL, np.where(count > 0, design.sign * mean, -np.inf)
    treated, freedom = ~control & (count > 0), count.sum() - (count > 0).sum()
    if not treated.any():
        return {"best": None}
    margin = np.zeros(len(menu))
    if guard := design.guard:
        margin = np.nan_to_num(guard.sign * (_by_arm(design, guard.formula, history)[1] - guard.limit), nan=-np.inf)
    ranked = np.lexsort((-score, -np.minimum(margin, 0), count == 0, ~Space.of(design).allowed(menu.treatments)))
    leader, noise = ranked[treated[ranked]][0], np.nansum(count * variance) / max(freedom, 1)
    report = {"best": Space.of(design).named(menu.treatments[ranked[0]]), "conclusive": False, "gain": None}
    if not (freedom and noise):
        return report
    if (arms := treated.sum()) > 1:
        between = count[treated] @ (mean[treated] - np.average(mean[treated], weights=count[treated])) ** 2
        report["conclusive"] = bool(fdtrc(arms - 1, freedom, between / (arms - 1) / noise) < SIGNIFICANCE)
    if count[control].any():
        pair = [leader, control.argmax()]
        sd, estimate = np.sqrt(noise * (1 / count[pair]).sum()), score[pair] @ [1, -1]
        reach = stdtrit(freedom, 1 - SIGNIFICANCE / 2 / arms) * sd
        report["gain"] = {"estimate": estimate, "low": estimate - reach, "high": estimate + reach, "sd": sd}
    return report


def _by_arm(design: Design, formula: str, history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and variance of each arm's results, which are cluster means if there are clusters."""
    arms = len(history.batches[0].sheet.menu)
    results = [
        results_of(played.sheet, evaluate(design, formula, played.sheet.treatments, played.outcomes), history.roster)
        for played in history.batches
    ]
    # A blank for each arm keeps a place for those without results.
    entry = np.concatenate([np.arange(arms), *(each.entry for each in results)])
    value = np.concatenate([np.full(arms, np.nan), *(each.value for each in results)])
    return np.bincount(entry) - 1, *weighted_moments(entry, value, np.ones(len(entry)))
