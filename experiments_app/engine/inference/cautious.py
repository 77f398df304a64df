"""The fits on which claims rest, and the comparisons that are read from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..design import Design
from ..fitting.cells import Cells
from ..fitting.evidence import gather
from ..fitting.guardrail import GuardrailFit, fit_guardrail
from ..fitting.process import Process
from ..fitting.surface import CAUTIOUS, Surface, fit_surface
from ..geometry.partition import Partition, filling
from ..geometry.space import Space
from ..sheet import History

# Claims rest on two fits that expect nothing of the shape. The rough one alone is too wide where the surface is
# smooth, and the smooth one alone too sure of a kink. Their pairs of hyperparameter samples are also their weights.
SMOOTH = replace(CAUTIOUS, rough=False, length=0.4)
FITS = ((CAUTIOUS, 1), (SMOOTH, 3))
ENOUGH_ALIKE = 60  # results that are all the same bound no mean until they show that under 5% could differ
MEAN_POINTS, SD_POINTS = 1024, 128  # stand for the whole space in its average; the sd costs their number squared
OVERSAMPLING = 4 ** np.arange(5)  # times as many are tried, in turn, while constraints rule out most of them


@dataclass(frozen=True, eq=False)
class CautiousFit:
    cells: Cells
    surface: Surface  # over samples of the hyperparameters
    likeliest: Surface  # the rough fit's mode and the smooth one's, for when there are too many points for every sample


def fit_cautiously(cells: Cells, start: Sequence[float] | None, rng: np.random.Generator) -> CautiousFit:
    evidence = gather(cells)
    fits = [fit_surface(evidence, belief, pairs, rng, start) for belief, pairs in FITS]
    samples, modes = tuple(process for fit in fits for process in fit.samples), tuple(fit.mode for fit in fits)
    return CautiousFit(cells, Surface(modes[0], samples), Surface(modes[0], modes))


def cautious_guardrail(design: Design, space: Space, history: History, rng: np.random.Generator) -> GuardrailFit | None:
    guard = fit_guardrail(design, space, history, rng)
    return None if guard and not guard.cells.scale and guard.cells.count.sum() < ENOUGH_ALIKE else guard


def interval(estimate: float, sd: float, cells: Cells) -> dict[str, float]:
    """The 95% interval of an estimate in the objective's units, whose sd is standardised."""
    reach = cells.margin * sd
    return {"estimate": float(estimate), "low": float(estimate - reach), "high": float(estimate + reach)}


def lead_of(surface: Surface, space: Space, leader: np.ndarray) -> tuple[float, float]:
    """The mean and sd of how far the leading treatment is above the control or, without one, the average."""
    point = space.unit(leader[None])
    if not surface.mode.evidence.has_control:
        return over_average(surface, space, point, np.ones(1))

    def over_control(process: Process) -> tuple[np.ndarray, np.ndarray]:
        mean, covariance = process.joint(point)
        contrast = np.array([1, -1])
        return contrast @ mean, contrast @ covariance @ contrast

    lead, sd = surface.average(over_control)
    return float(lead), float(sd)


def over_average(surface: Surface, space: Space, points: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """The mean and sd of how far a mixture of these points is above the average of all allowed treatments."""

    def contrast(count: int) -> tuple[np.ndarray, np.ndarray]:
        others, weights = everywhere(space, count)
        return np.vstack([points, space.unit(others)]), np.r_[shares, -weights]

    def moments(process: Process) -> tuple[np.ndarray, np.ndarray]:
        covariance = process.joint(few)[1][:-1, :-1]
        return fine @ process.mean(many), coarse @ covariance @ coarse

    (many, fine), (few, coarse) = contrast(MEAN_POINTS), contrast(SD_POINTS)
    lead, sd = surface.average(moments)
    return float(lead), float(sd)


def everywhere(space: Space, count: int) -> tuple[np.ndarray, np.ndarray]:
    """About so many treatments that stand for all the allowed ones, and their shares."""
    whole = Partition.whole(space)
    for tried in (count * OVERSAMPLING).tolist():
        fractions = filling(tried, space.d)
        fractions[:, 0] = (np.arange(tried) + 0.5) / tried
        found = whole[np.zeros(tried, dtype=int)].inside(fractions)
        found = found[space.allowed(found)]
        if 2 * len(found) >= count:
            break
    treatments, repeats = np.unique(found if len(found) else whole.representatives, axis=0, return_counts=True)
    return treatments, repeats / repeats.sum()
