"""What a study may claim: the gain, the region that holds the optimum, and whether the treatments differ at all."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from .cells import Cells
from .decision import Decision
from .evidence import Evidence, gather
from .partition import Partition
from .picture import draw_picture, interval
from .process import Belief, Process
from .report import Appraisal
from .space import Space
from .surface import CAUTIOUS, Surface, fit_surface

PAIRS = 6  # of hyperparameter samples
INTERVAL_SDS = 2.3  # found by simulation: 1.96 covers too seldom once the same data have chosen the treatment
REGION_SDS = 1.645
LEAN = 1 / 3  # of the way from a cube's centre to the leader's side of it; found by simulation
BAYES_FACTOR = 10  # against a flat surface, above which a study is conclusive
TEST_LENGTHS = (0.15, 0.5)  # times the root of the number of factors: a narrow peak and a broad one
TEST_AMPLITUDES = (0.05, 0.15, 0.5)  # of the objective's spread within a batch
AVERAGE_POINTS = 512  # stand for the whole space in the average that the gain is measured from


def appraise_cells(
    space: Space, cells: Cells, decision: Decision, control: np.ndarray | None, rng: np.random.Generator
) -> Appraisal:
    evidence = gather(cells)
    surface = fit_surface(evidence, CAUTIOUS, PAIRS, rng)
    leader = np.array(decision.state["leader"])
    conclusive = cells.varied and _log_bayes_factor(evidence, cells.spread) > np.log(BAYES_FACTOR)

    lead, lead_sd = _lead(surface, space, leader)
    gain = interval(abs(cells.scale) * lead, INTERVAL_SDS * abs(cells.scale) * lead_sd, "estimate")
    if not conclusive and not evidence.has_control:
        gain["low"] = min(gain["low"], 0.0)
    level, level_sd = surface.average(lambda process: process.marginal(space.unit(leader[None])))
    at = -1 if decision.control_wins else 0
    control_in_region = evidence.has_control and (decision.control_wins or lead < REGION_SDS * lead_sd)

    report = {
        "best": decision.best,
        "gain": dict.fromkeys(gain, 0.0) if decision.control_wins else gain,
        "runner_up": {"treatment": space.named(leader), "gain": gain} if decision.control_wins else None,
        "expected": interval(cells.objective(level)[at], INTERVAL_SDS * abs(cells.scale) * level_sd[at], "estimate"),
        "baseline": "control" if evidence.has_control else "average",
        "control_wins": decision.control_wins,
        "conclusive": bool(conclusive),
        **_region(surface, Partition.of(space, decision.cubes), leader, cells, control if control_in_region else None),
        "batches": decision.after,
        "participants": int(cells.count.sum()),
    }
    return Appraisal(report, draw_picture(surface, space, cells, leader))


def _lead(surface: Surface, space: Space, leader: np.ndarray) -> tuple[float, float]:
    """The mean and sd of how far the leading treatment is above the control or, without one, the average."""
    points, contrast = space.unit(leader[None]), np.array([1.0, -1.0])
    if not surface.mode.evidence.has_control:
        # Multiples of irrational numbers fill the space evenly.
        fractions = (np.arange(AVERAGE_POINTS)[:, None] + 0.5) * np.sqrt([2, 3, 5, 7, 11, 13])[: space.d] % 1
        fractions[:, 0] = (np.arange(AVERAGE_POINTS) + 0.5) / AVERAGE_POINTS
        everywhere = Partition.whole(space)[np.zeros(AVERAGE_POINTS, dtype=int)].inside(fractions)
        others, count = np.unique(everywhere, axis=0, return_counts=True)
        points, contrast = np.vstack([points, space.unit(others)]), np.r_[1, -count / AVERAGE_POINTS, 0]

    def moments(process: Process) -> tuple[np.ndarray, np.ndarray]:
        mean, covariance = process.joint(points)
        return contrast @ mean, contrast @ covariance @ contrast

    lead, sd = surface.average(moments)
    return float(lead), float(sd)


def _region(
    surface: Surface, cubes: Partition, leader: np.ndarray, cells: Cells, control: np.ndarray | None
) -> dict[str, Any]:
    """Every cube, eliminated or not, that is not clearly worse than the leader; then the control, if it is given.

    The overall bounds and the share speak of the cubes alone, since a control may lie outside the ranges.
    """
    space = cubes.space
    # A large cube beside the peak can hold it although its centre is poor, so its side nearest the leader counts too.
    nearest = space.unit(np.clip(leader, cubes.lowest, cubes.highest))
    near = cubes.centres + LEAN * (nearest - cubes.centres)
    points = np.vstack([space.unit(leader[None]), cubes.centres, space.unit(space.deliverable(near))])
    lead, sd = surface.average(lambda process: process.against_first(points))
    plausible = (lead > -REGION_SDS * sd)[1:].reshape(2, -1).any(0)
    boxes = cubes[plausible | cubes.holds(leader) | (not cells.varied)].merged()
    region = boxes.bounds()
    if control is not None:
        region.append({name: [value, value] for name, value in space.named(control).items()})
    return {
        "region": region,
        "region_bounds": Partition(space, boxes.start.min(0)[None], boxes.stop.max(0)[None]).bounds()[0],
        "region_share": min(float(boxes.shares.sum()), 1.0),
        "control_in_region": control is not None,
    }


def _log_bayes_factor(evidence: Evidence, spread: float) -> float:
    """The evidence for any difference in the mean between treatments, with every batch's level left free.

    Were the surface flat, all the spread within a batch would be noise, so both hypotheses are given that much.
    """
    d, root = evidence.sites.shape[1], np.sqrt(spread)
    as_noise = replace(evidence, variance=evidence.variance * spread / evidence.noise)

    def likelihood(length: float, amplitude: float) -> float:
        theta = np.log([*[length * np.sqrt(d)] * d, amplitude * root, 10 + np.abs(evidence.value).max(), 1])
        return Process(as_noise, Belief(rough=False, length=length, dome=0), theta).log_likelihood

    shaped = [likelihood(length, amplitude) for length in TEST_LENGTHS for amplitude in TEST_AMPLITUDES]
    return float(logsumexp(shaped) - np.log(len(shaped)) - likelihood(1, 1e-9))
