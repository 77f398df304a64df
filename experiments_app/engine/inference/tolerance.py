"""The treatments that are shown to be about as good as the best. Failing to tell two apart shows no such thing."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from ..fitting.guardrail import GuardrailFit
from ..geometry.partition import Partition
from .cautious import CautiousFit
from .region import GUARD_SDS

CONFIDENCE = 0.95  # that every treatment named is within the tolerance, all at once
PROBES = 8000  # points at which the likeliest cubes are screened
JUDGED, WEAKEST, RIVALS = 150, 3, 150  # cubes, points in each, and points that may be the best, in the joint draws
INNER_PROBES = 3  # in a cube, beside its corners
WIDEST_EDGE, ENOUGH_CUBES = 1 / 32, 256
DRAWS = 200  # from each sample of the hyperparameters


def about_as_good(
    tolerance: float | None,
    fit: CautiousFit,
    guard: GuardrailFit | None,
    cubes: Partition,
    leader: np.ndarray,
    control_competes: bool,
    rng: np.random.Generator,
) -> dict[str, Any] | None:
    """`bounds` is one box that lies wholly in the region: the recommendation's, or else the largest."""
    if tolerance is None or not fit.cells.varied:
        return None
    space, slack = cubes.space, tolerance / fit.cells.margin * GUARD_SDS  # less, if the noise is ill known
    first, cubes = space.unit(leader[None]), _finer(cubes)
    lead, sd = _against(fit, first, cubes.centres)
    hope = lead + 2 * sd
    if guard:
        margin, margin_sd = guard.margin(cubes.centres)
        hope[margin < -GUARD_SDS * margin_sd] = -np.inf
    rivals = cubes.centres[np.argsort(-hope, kind="stable")[: min(RIVALS, np.isfinite(hope).sum())]]
    order = np.argsort(sd - lead, kind="stable")[: PROBES // (2**space.d + INNER_PROBES)]
    if not len(order := order[(lead - sd)[order] > -slack]):
        return None
    judged, points = _weakest_points(fit, guard, cubes[order], first, slack)
    if not len(judged):
        return None
    draws = _draws(fit, np.vstack([points, first, rivals]), rng)
    best = draws[:, : None if control_competes else -1].max(1, keepdims=True)
    within = (best - draws[:, : len(points)] <= slack).reshape(len(draws), len(judged), -1).all(2)
    surest = np.argsort(-within.mean(0), kind="stable")
    shown = surest[np.logical_and.accumulate(within[:, surest], axis=1).mean(0) >= CONFIDENCE]
    if not len(shown):
        return None
    boxes = judged[shown].merged()
    region = boxes.bounds()
    main = np.argmax(boxes.holds(leader) + boxes.shares)
    return {"bounds": region[main], "share": min(float(boxes.shares.sum()), 1.0), "region": region}


def _finer(cubes: Partition) -> Partition:
    """A cube passes or fails whole, so wide ones are halved."""
    while (wide := cubes.edges.max(1) > WIDEST_EDGE).any() and len(cubes) < ENOUGH_CUBES:
        cubes = cubes.halved(wide, ENOUGH_CUBES - len(cubes))[0]
    return cubes[~cubes.forbidden]


def _against(fit: CautiousFit, first: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lead, variance = fit.likeliest.samples[-1].against_first(np.vstack([first, points]))
    return lead[1:], np.sqrt(variance[1:])


def _weakest_points(
    fit: CautiousFit, guard: GuardrailFit | None, cubes: Partition, first: np.ndarray, slack: float
) -> tuple[Partition, np.ndarray]:
    """The cubes that might pass, and in each the allowed points that are likeliest to fall short of the first."""
    space, probes = cubes.space, cubes.samples(INNER_PROBES)
    allowed = space.allowed(probes.reshape(-1, space.d)).reshape(len(cubes), -1, 1)
    points = space.unit(np.where(allowed, probes, cubes.representatives[:, None]).reshape(-1, space.d))
    lead, sd = _against(fit, first, points)
    least = lead - ndtri(CONFIDENCE) * sd
    if guard:
        margin, margin_sd = guard.margin(points)
        least[margin < GUARD_SDS * margin_sd] = -np.inf
    least = least.reshape(len(cubes), -1)
    kept = np.flatnonzero(least.min(1) > -slack)
    kept = kept[np.argsort(-cubes.shares[kept], kind="stable")[:JUDGED]]
    weakest = np.argsort(least[kept], axis=1, kind="stable")[:, :WEAKEST]
    return cubes[kept], points.reshape(probes.shape)[kept[:, None], weakest].reshape(-1, space.d)


def _draws(fit: CautiousFit, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(draws, points + 1) joint draws of the surface, then the control.

    The rough fit keeps its weight however smooth the results look, since a drop can lie between two treatments tried.
    """
    distinct, index = np.unique(points, axis=0, return_inverse=True)
    draws = []
    for process in fit.surface.samples:
        mean, covariance = process.joint(distinct)
        draws.append(mean + rng.standard_normal((DRAWS, len(mean))) @ np.linalg.cholesky(covariance).T)
    return np.vstack(draws)[:, np.append(index, -1)]
