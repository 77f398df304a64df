"""What a study may claim: the gain, the region that holds the optimum, and whether the treatments differ at all.

The constants were set by simulating whole studies: see docs/calibration.md.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp, stdtrit

from .cells import Cells
from .decision import Decision
from .evidence import Evidence, gather
from .partition import Partition
from .picture import draw_picture
from .process import Process
from .recommendation import steering_surface
from .report import Appraisal
from .space import Space
from .surface import CAUTIOUS, Surface, fit_surface

# Claims rest on two fits that expect nothing of the shape. The rough one alone is too wide where the surface is
# smooth, and the smooth one alone too sure of a kink. Their pairs of hyperparameter samples are also their weights.
SMOOTH = replace(CAUTIOUS, rough=False, length=0.4)
FITS = ((CAUTIOUS, 1), (SMOOTH, 3))
REGION_QUANTILE = 0.95  # one-sided: a cube is only ever left out for being worse
LEAN = 0.5  # of the way from a cube's centre to the leader's side of it
BAYES_FACTOR = 6  # against a flat surface, above which a study is conclusive
ALIKE_QUANTILE = 0.99  # one-sided: a false win over the control shares one 5% with a false verdict of conclusive
# Surfaces set against a flat one: a length scale over the root of d, and an amplitude over the spread within a batch.
TEST_SHAPES = ((0.12, 0.06), (0.15, 0.2), (0.3, 0.12), (0.3, 0.25), (0.35, 0.7), (0.7, 0.35))
LONE_LENGTH, LONE_AMPLITUDES = 0.35, (0.15, 0.5)  # the same, for a surface on which only one factor matters
IDLE_LENGTH = 100  # of a factor that does not matter
MEAN_POINTS, SD_POINTS = 1024, 128  # stand for the whole space in its average; the sd costs their number squared


def appraise_cells(
    space: Space, cells: Cells, decision: Decision, control: np.ndarray | None, rng: np.random.Generator
) -> Appraisal:
    evidence, leader, theta = gather(cells), np.array(decision.state["leader"]), decision.state["theta"]
    fits = [fit_surface(evidence, belief, pairs, rng, theta) for belief, pairs in FITS]
    surface = Surface(fits[0].mode, tuple(process for fit in fits for process in fit.samples))
    flat = _hypothesis(evidence, cells.spread, np.ones(space.d), 1e-9)
    conclusive = cells.varied and _log_bayes_factor(flat, evidence, cells.spread) > np.log(BAYES_FACTOR)

    lead, lead_sd = _lead(surface, space, leader)
    gain = _interval(abs(cells.scale) * lead, lead_sd, cells)
    if not conclusive:
        # The leader may be no more than the luckiest of equals, so the interval takes in what that would mean.
        alike, alike_sd = _lead(Surface(flat, (flat,)), space, leader) if evidence.has_control else (0, 0)
        least = abs(cells.scale) * (alike - stdtrit(cells.freedom, ALIKE_QUANTILE) * alike_sd)
        gain["low"] = min(gain["low"], float(least))
    level, level_sd = surface.average(lambda process: process.marginal(space.unit(leader[None])))
    at = -1 if decision.control_wins else 0
    control_in_region = evidence.has_control and (decision.control_wins or gain["low"] <= 0)

    report = {
        "best": decision.best,
        "gain": dict.fromkeys(gain, 0.0) if decision.control_wins else gain,
        "runner_up": {"treatment": space.named(leader), "gain": gain} if decision.control_wins else None,
        "expected": _interval(cells.objective(level)[at], level_sd[at], cells),
        "baseline": "control" if evidence.has_control else "average",
        "control_wins": decision.control_wins,
        "conclusive": bool(conclusive),
        **_region(surface, Partition.of(space, decision.cubes), leader, cells, control if control_in_region else None),
        "batches": decision.after,
        "participants": int(cells.count.sum()),
    }
    likeliest = Surface(surface.mode, tuple(fit.mode for fit in fits))  # a map is too many points for every sample
    return Appraisal(report, draw_picture(steering_surface(cells, theta, rng), likeliest, space, cells, leader))


def _interval(estimate: float, sd: float, cells: Cells) -> dict[str, float]:
    """The 95% interval of an estimate in the objective's units, whose sd is standardised."""
    reach = cells.margin * sd
    return {"estimate": float(estimate), "low": float(estimate - reach), "high": float(estimate + reach)}


def _lead(surface: Surface, space: Space, leader: np.ndarray) -> tuple[float, float]:
    """The mean and sd of how far the leading treatment is above the control or, without one, the average."""
    point = space.unit(leader[None])

    def over_control(process: Process) -> tuple[np.ndarray, np.ndarray]:
        mean, covariance = process.joint(point)
        contrast = np.array([1, -1])
        return contrast @ mean, contrast @ covariance @ contrast

    def over_average(process: Process) -> tuple[np.ndarray, np.ndarray]:
        covariance = process.joint(few)[1][:-1, :-1]
        return fine @ process.mean(many), coarse @ covariance @ coarse

    (many, fine), (few, coarse) = (_against_average(space, point, count) for count in (MEAN_POINTS, SD_POINTS))
    lead, sd = surface.average(over_control if surface.mode.evidence.has_control else over_average)
    return float(lead), float(sd)


def _against_average(space: Space, point: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points, and the weights on them that give the first one's lead over the average of the whole space."""
    # Multiples of irrational numbers fill the space evenly.
    fractions = (np.arange(count)[:, None] + 0.5) * np.sqrt([2, 3, 5, 7, 11, 13])[: space.d] % 1
    fractions[:, 0] = (np.arange(count) + 0.5) / count
    everywhere = Partition.whole(space)[np.zeros(count, dtype=int)].inside(fractions)
    others, repeats = np.unique(everywhere, axis=0, return_counts=True)
    return np.vstack([point, space.unit(others)]), np.r_[1, -repeats / count]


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
    plausible = (lead > -stdtrit(cells.freedom, REGION_QUANTILE) * sd)[1:].reshape(2, -1).any(0)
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
