"""The treatments that are shown to be about as good as the best. Failing to tell two apart shows no such thing."""

from typing import Any

import numpy as np

from ..fitting.guardrail import GuardrailFit
from ..fitting.surface import Surface
from ..geometry.partition import Partition
from .cautious import CautiousFit
from .region import GUARD_SDS

CONFIDENCE = 0.95  # that every treatment named is within the tolerance, all at once
PROBES, RIVALS = 400, 200  # points in the cubes judged, and points that may be the best: the draws cost their cube
INNER_PROBES = 3  # in a cube, beside its corners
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
    lead, sd = fit.likeliest.average(lambda p: p.against_first(np.vstack([space.unit(leader[None]), cubes.centres])))
    worst, hope = (lead - sd)[1:], (lead + 2 * sd)[1:]
    if guard:
        margin, margin_sd = guard.margin(cubes.centres)
        worst[margin < 0], hope[margin < -GUARD_SDS * margin_sd] = -np.inf, -np.inf
    order = np.argsort(-worst, kind="stable")[: PROBES // (2**space.d + INNER_PROBES)]
    if not len(order := order[worst[order] > -slack]):
        return None
    judged = cubes[order]
    probes = judged.samples(INNER_PROBES)
    probes = np.where(
        space.allowed(probes.reshape(-1, space.d)).reshape(len(judged), -1, 1), probes, judged.representatives[:, None]
    )
    points = space.unit(probes.reshape(-1, space.d))
    rivals = np.vstack(
        [space.unit(leader[None]), cubes.centres[np.argsort(-hope)[: min(RIVALS, np.isfinite(hope).sum())]]]
    )
    draws = _draws(fit.surface, np.vstack([points, rivals]), rng)
    best = draws[:, : None if control_competes else -1].max(1, keepdims=True)
    within = (best - draws[:, : len(points)] <= slack).reshape(len(draws), len(judged), -1).all(2)
    if guard:
        margin, margin_sd = guard.margin(points)
        within &= (margin >= GUARD_SDS * margin_sd).reshape(len(judged), -1).all(1)
    surest = np.argsort(-within.mean(0), kind="stable")
    shown = surest[np.logical_and.accumulate(within[:, surest], axis=1).mean(0) >= CONFIDENCE]
    if not len(shown):
        return None
    boxes = judged[shown].merged()
    region = boxes.bounds()
    main = np.argmax(boxes.holds(leader) + boxes.shares)
    return {"bounds": region[main], "share": min(float(boxes.shares.sum()), 1.0), "region": region}


def _draws(surface: Surface, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(draws, points + 1) joint draws of the surface, then the control."""
    distinct, index = np.unique(points, axis=0, return_inverse=True)
    draws = []
    for process in surface.samples:
        mean, covariance = process.joint(distinct)
        draws.append(mean + rng.standard_normal((DRAWS, len(mean))) @ np.linalg.cholesky(covariance).T)
    return np.vstack(draws)[:, np.append(index, -1)]
