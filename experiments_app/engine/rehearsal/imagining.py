"""A truth made from a guess, or from a smooth fit to a pilot."""

from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaincinv, gammaincinv, ndtri

from ..design import Design, DesignError, Objective, Outcome
from ..fitting.cells import reduce_rows
from ..fitting.evidence import gather
from ..fitting.rows import evaluate
from ..fitting.surface import fit_surface
from ..geometry.space import Space
from ..inference.cautious import SMOOTH
from ..shapes import random_curve
from ..sheet import History, Pilot
from .guess import Guess, lead_outcome, limits_of, simulated_outcomes
from .pilots import gates_in, rows_to_fit
from .truths import NODES, Curve, Model, Scatter, is_control, within_ranges

LEVELS = 33  # of a limited number's mean, at which its distribution is worked out
MOST_BENDING = 8  # the log of the power to which a curve may be raised
BLOCK = 4096  # treatments at which a fit is read at a time, which bounds memory
WIDEST = 0.95  # of the largest variance that a mean allows between two limits

_QUANTILES = (np.arange(NODES) + 0.5) / NODES


def guessed(design: Design, guess: Guess, everywhere: np.ndarray, rng: np.random.Generator) -> Model:
    """The level is the average, and the effect the range, over the treatments `everywhere`."""
    lead, level = lead_outcome(design), guess.level
    assert level is not None
    mean = _with_control(design, guess, _guessed_mean(design, guess, level, everywhere, rng))
    gates = {outcome.name: outcome.zero_when for outcome in design.outcomes if outcome.zero_when}
    scatters = {lead.name: _guessed_scatter(lead, guess, level)} if lead.kind == "number" else {}
    return _completed(design, guess, {lead.name: mean}, scatters, gates)


def _guessed_scatter(lead: Outcome, guess: Guess, level: float) -> Scatter:
    effect, fixed = guess.effect or 0, () if guess.control_level is None else (guess.control_level,)
    levels, table = _distributions(lead, level - effect, level + effect, fixed, guess.spread)
    limits = limits_of(lead)

    def scatter(mean: np.ndarray, node: np.ndarray) -> np.ndarray:
        position = np.interp(mean, levels, np.arange(len(levels)))
        below, above = (table[whole(position).astype(int), node] for whole in (np.floor, np.ceil))
        return np.clip(below + position % 1 * (above - below), *limits)

    return scatter


def _guessed_mean(
    design: Design, guess: Guess, level: float, everywhere: np.ndarray, rng: np.random.Generator
) -> Curve:
    space, (low, high) = Space.of(design), limits_of(lead_outcome(design))
    curve = random_curve(guess.shape, space.d, rng)
    sign = -1 if guess.shape in ("peak", "sharp") and _less_is_better(design, guess, level, everywhere) else 1
    heights = sign * curve(space.unit(everywhere))
    bottom, reach, effect = heights.min(), np.ptp(heights), guess.effect
    if not (reach and effect):
        return lambda treatments: np.full(len(treatments), float(level))
    heights = (heights - bottom) / reach
    # Near a limit the curve is bent, so that both the level and the effect are still as guessed.
    average = np.clip(heights.mean(), 1 - (high - level) / effect, (level - low) / effect)

    def excess(bending: float) -> float:
        return float((heights ** np.exp(bending)).mean() - average)

    ends = -MOST_BENDING, MOST_BENDING
    power = np.exp(brentq(excess, *ends) if excess(ends[0]) > 0 > excess(ends[1]) else 0)

    def mean(treatments: np.ndarray) -> np.ndarray:
        height = (sign * curve(space.unit(within_ranges(design, treatments))) - bottom) / reach
        return np.clip(level + effect * (np.maximum(height, 0) ** power - average), low, high)

    return mean


def _less_is_better(design: Design, guess: Guess, level: float, everywhere: np.ndarray) -> bool:
    lead, step = lead_outcome(design), (guess.effect or 0) / 2
    ends = (0, 1) if lead.kind == "binary" else np.clip([level - step, level + step], *lead.extremes)
    others = {name: np.array(float(value)) for name, value in guess.others.items()}
    less, more = (evaluate(design, design.formula, everywhere, others | {lead.name: np.array(x)}) for x in ends)
    return bool(design.sign * np.nansum(more - less) < 0)


def _with_control(design: Design, guess: Guess, mean: Curve) -> Curve:
    if (level := guess.control_level) is None:
        return mean
    return lambda treatments: np.where(is_control(design, treatments), level, mean(treatments))


@lru_cache(maxsize=4)
def _distributions(
    outcome: Outcome, least: float, most: float, fixed: tuple[float, ...], spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """Means, and q values for each: normal without limits, gamma with one and beta with two."""
    low, high = limits_of(outcome)
    levels = np.unique(np.clip([*np.linspace(least, most, LEVELS), *fixed], low, high))
    mean = levels[:, None]
    above, below = np.maximum(mean - low, 1e-6 * spread), np.maximum(high - mean, 1e-6 * spread)
    if np.isfinite([low, high]).all():
        size = np.maximum(above * below / spread**2, 1 / WIDEST) - 1
        table = (high - low) * betaincinv(size * above / (above + below), size * below / (above + below), _QUANTILES)
    elif np.isfinite(low) or np.isfinite(high):
        room = np.minimum(above, below)
        table = gammaincinv((room / spread) ** 2, _QUANTILES) * spread**2 / room
    else:
        return levels, mean + spread * ndtri(_QUANTILES) / ndtri(_QUANTILES).std()
    # So few values cut a long tail short. Stretching them away from the limit gives back the mean.
    limit = low if np.isfinite(low) else high
    return levels, limit + table * (mean - limit) / np.maximum(table.mean(1, keepdims=True), 1e-100)


def _completed(
    design: Design, guess: Guess, means: dict[str, Curve], scatters: dict[str, Scatter], gates: dict[str, str]
) -> Model:
    """Every further outcome is at its guessed level, whatever the treatment. Those that are numbers have no noise."""

    def constant(level: float) -> Curve:
        return lambda treatments: np.full(len(treatments), float(level))

    for outcome in simulated_outcomes(design):
        if outcome.name not in means:
            means[outcome.name] = constant(guess.others[outcome.name])
            if outcome.kind == "number":
                scatters[outcome.name] = lambda mean, node: mean
    return Model(design, means, scatters, gates)


def fitted(design: Design, guess: Guess, pilot: Pilot) -> Model:
    """A smooth fit to each outcome of the pilot. A number's noise is drawn from its residuals."""
    columns, rng = design.completed(pilot.outcomes), np.random.default_rng(0)
    means, scatters, gates = {}, {}, gates_in(design, columns)
    for outcome in (outcome for outcome in design.outcomes if outcome.name in design.needed_outcomes):
        name, column = outcome.name, columns[outcome.name]
        usable = rows_to_fit(name, columns, gates)
        treatments, column = pilot.treatments[usable], column[usable]
        fit = _smooth_fit(design, Pilot(treatments, {name: column}), outcome, rng)
        means[name] = _with_control(design, guess, fit) if outcome == lead_outcome(design) else fit
        if outcome.kind == "number":
            scatters[name] = _residual_scatter(outcome, column - fit(treatments), rng)
    return _completed(design, guess, means, scatters, gates)


def _smooth_fit(design: Design, pilot: Pilot, outcome: Outcome, rng: np.random.Generator) -> Curve:
    raw = outcome.model_copy(update={"winsorise": None, "zero_when": None})
    alone = design.model_copy(update={"objective": Objective(), "outcomes": (raw,), "guardrail": None, "roster": None})
    space = Space.of(design)
    cells = reduce_rows(alone, space, History(pilot=pilot), pilot=True)
    if cells is None:
        raise DesignError({"shape": "The pilot has no results but the control's. Choose a shape instead."})
    process = fit_surface(gather(cells), SMOOTH, 0, rng).mode

    def mean(treatments: np.ndarray) -> np.ndarray:
        points = space.unit(within_ranges(design, treatments))
        height = np.concatenate([process.mean(points[k : k + BLOCK]) for k in range(0, len(points), BLOCK)])
        if cells.control.any():
            height = np.where(is_control(design, treatments), process.control_mean(), height)
        return np.clip(cells.objective(height), *raw.extremes)

    return mean


def _residual_scatter(outcome: Outcome, residuals: np.ndarray, rng: np.random.Generator) -> Scatter:
    """Each of the q values is the mean of its share of the sorted residuals, so that a long tail keeps its weight."""
    running = np.r_[0, np.cumsum(np.sort(residuals - residuals.mean()))] / len(residuals)
    ends = np.interp(np.linspace(0, 1, NODES + 1), np.linspace(0, 1, len(running)), running)
    noise, limits = rng.permutation(np.diff(ends) * NODES), limits_of(outcome)
    return lambda mean, node: np.clip(mean + noise[node], *limits)
