"""What a study may claim: the gain, the region that holds the optimum, and whether the treatments differ at all.

The constants were set by simulating whole studies: see docs/calibration.md.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, stdtrit

from ..decision import Decision
from ..design import Design
from ..fitting.cells import Cells, reduce_rows
from ..fitting.evidence import Evidence
from ..fitting.guardrail import GuardrailFit
from ..fitting.process import Process
from ..fitting.recommendation import steering_surface
from ..fitting.surface import Surface
from ..geometry.partition import Partition
from ..geometry.space import Space
from ..report import BAYES_FACTOR, Appraisal, empty_report
from ..sheet import History
from .cautious import SMOOTH, CautiousFit, cautious_guardrail, fit_cautiously, interval, lead_of
from .conduct import assumptions, compliance
from .confirmation import confirmation
from .picture import Curves
from .region import GUARD_SDS, at_edge, describe_region, plausible_cubes, safe_rival
from .seasons import disagreement
from .tolerance import about_as_good

# Fewer treatments a batch than this leave gaps that can hide a peak or a drop, so the gain's interval is wider.
SHORT_MENU, SHORT_MENU_WIDENING = 16, 1.1
ALIKE_QUANTILE = 0.99  # one-sided: a false win over the control shares one 5% with a false verdict of conclusive
# Surfaces set against a flat one: a length scale over the root of d, and an amplitude over the spread within a batch.
TEST_SHAPES = ((0.12, 0.06), (0.15, 0.2), (0.3, 0.12), (0.3, 0.25), (0.35, 0.7), (0.7, 0.35))
LONE_LENGTH, LONE_AMPLITUDES = 0.35, (0.15, 0.5)  # the same, for a surface on which only one factor matters
IDLE_LENGTH = 100  # of a factor that does not matter


def appraise_study(
    design: Design, space: Space, history: History, decision: Decision, rng: np.random.Generator
) -> Appraisal:
    """What may be claimed of the decision's recommendation. A pilot has no part in it."""
    cells = reduce_rows(design, space, history)
    report = empty_report() | {"batches": len(history.batches), "compliance": compliance(design, history)}
    if cells is None or decision.best is None:
        return Appraisal(report, None)
    guard, theta = cautious_guardrail(design, space, history, rng), decision.state["theta"]
    fit = fit_cautiously(cells, theta, rng)
    found = _appraise_cells(design, space, fit, guard, decision, rng)
    conduct = {
        "participants": cells.rows + cells.distant,
        "clusters": int(cells.count.sum()) if design.clustered else None,
        "confirmation": confirmation(design, space, history),
        "assumptions": assumptions(design, history, cells, disagreement(fit)["flag"]),
    }
    return Appraisal(report | found.report | conduct, found.picture)


def _appraise_cells(
    design: Design,
    space: Space,
    fit: CautiousFit,
    guard: GuardrailFit | None,
    decision: Decision,
    rng: np.random.Generator,
) -> Appraisal:
    cells, surface, evidence = fit.cells, fit.surface, fit.surface.mode.evidence
    leader, theta = np.array(decision.state["leader"]), decision.state["theta"]
    flat = _hypothesis(evidence, cells.spread, np.ones(space.d), 1e-9)
    conclusive = cells.varied and _log_bayes_factor(flat, evidence, cells.spread) > np.log(BAYES_FACTOR)

    lead, lead_sd = lead_of(surface, space, leader)
    short_menu = design.menu and design.menu.most and design.menu.most < SHORT_MENU
    gain = interval(abs(cells.scale) * lead, lead_sd * (SHORT_MENU_WIDENING if short_menu else 1), cells)
    if not conclusive:
        # The leader may be no more than the luckiest of equals, so the interval takes in what that would mean.
        alike, alike_sd = lead_of(Surface(flat, (flat,)), space, leader) if evidence.has_control else (0, 0)
        least = abs(cells.scale) * (alike - stdtrit(cells.freedom, ALIKE_QUANTILE) * alike_sd)
        gain["low"] = min(gain["low"], float(least))
    level, level_sd = surface.average(lambda process: process.marginal(space.unit(leader[None])))
    at = -1 if decision.control_wins else 0
    cubes = Partition.of(space, [cube for cube in decision.cubes if cube.fate != "forbidden"])
    control = design.control_treatment if evidence.has_control else None
    if control is not None and not space.allowed(control[None])[0]:
        control = None

    report = {
        "best": decision.best,
        "gain": dict.fromkeys(gain, 0.0) if decision.control_wins else gain,
        "runner_up": {"treatment": space.named(leader), "gain": gain} if decision.control_wins else None,
        "expected": interval(cells.objective(level)[at], level_sd[at], cells),
        "baseline": "control" if evidence.has_control else "average",
        "control_wins": decision.control_wins,
        "conclusive": bool(conclusive),
        **_region(surface, guard, cubes, leader, cells, control, decision.control_wins, gain["low"] > 0),
        "about_as_good": about_as_good(design.tolerance, fit, guard, cubes, leader, control is not None, rng),
        "guardrail": _guardrail(guard, cubes, decision) if guard else _unmeasured(design.guardrail),
        "at_edge": at_edge(surface, guard, space, leader, cells) if conclusive and not decision.control_wins else None,
    }
    return Appraisal(report, Curves(steering_surface(cells, theta, rng), fit.likeliest, space, cells).picture(leader))


def _region(
    surface: Surface,
    guard: GuardrailFit | None,
    cubes: Partition,
    leader: np.ndarray,
    cells: Cells,
    control: np.ndarray | None,
    control_wins: bool,
    beaten: bool,
) -> dict[str, Any]:
    """`control` is given if it is allowed and has results. `beaten` says that the leader is clearly better."""
    rival = safe_rival(surface, guard, cubes, leader) if guard else leader
    if guard and (margin := guard.control_margin()):
        lead, sd = (0, 0) if rival is None else lead_of(surface, cubes.space, rival)
        beaten = (beaten and abs(cells.scale) * lead > cells.margin * sd) or margin[0] < -GUARD_SDS * margin[1]
    plausible = plausible_cubes(surface, guard, cubes, leader, rival, cells)
    return describe_region(cubes[plausible], None if beaten and not control_wins else control)


def _guardrail(guard: GuardrailFit, cubes: Partition, decision: Decision) -> dict[str, Any]:
    """The guardrail's formula at the recommendation, with its 95% interval."""
    space = cubes.space
    treatments = np.vstack([decision.state["leader"], cubes.representatives])
    (margins, sds), control = guard.margin(space.unit(treatments)), guard.control_margin()
    margin, sd = control if control and decision.control_wins else (margins[0], sds[0])
    low, high = sorted(guard.measured(margin + side * GUARD_SDS * sd) for side in (-1, 1))
    return {
        "formula": guard.text,
        "shown": bool(margin - GUARD_SDS * sd >= 0),
        "any": bool((margins[space.allowed(treatments)] >= 0).any() or (control and control[0] >= 0)),
        "estimate": guard.measured(margin),
        "low": low,
        "high": high,
    }


def _unmeasured(guardrail: str | None) -> dict[str, Any] | None:
    """Of a guardrail that has too few results to be estimated."""
    unknown = dict.fromkeys(("estimate", "low", "high"))
    return {"formula": guardrail, "shown": False, "any": False} | unknown if guardrail else None


def _log_bayes_factor(flat: Process, evidence: Evidence, spread: float) -> float:
    """The evidence for any difference in the mean between treatments: along all the factors, or along one alone."""
    d = evidence.sites.shape[1]
    together = [(np.full(d, length * np.sqrt(d)), size) for length, size in TEST_SHAPES]
    alone = [(np.where(axis, LONE_LENGTH, IDLE_LENGTH), size) for axis in np.eye(d) for size in LONE_AMPLITUDES]
    kinds = [
        logsumexp([_hypothesis(evidence, spread, *shape).log_likelihood for shape in shapes], b=1 / len(shapes))
        for shapes in (together, alone)
    ]
    return float(logsumexp(kinds, b=1 / 2) - flat.log_likelihood)


def _hypothesis(evidence: Evidence, spread: float, lengths: np.ndarray, amplitude: float) -> Process:
    """A smooth surface of this shape, with every batch's level left free.

    Were the surface flat, all the spread within a batch would be noise, so every hypothesis is given that much.
    """
    as_noise = replace(evidence, variance=evidence.variance * spread / evidence.noise)
    theta = np.log([*lengths, amplitude * np.sqrt(spread), 10 + np.abs(evidence.value).max(), 1])
    return Process(as_noise, SMOOTH, theta)
