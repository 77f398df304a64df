"""Rows reduced to (batch, treatment) means, each with a variance. Nothing after this step sees a row.

k counts cells and d factors. Means are signed so that more is better, and standardised.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from ..design import Design
from ..geometry.space import Space
from ..sheet import CONTROL, History, Menu, Played, Roster
from .adjustment import Adjusted, Layout, adjust
from .grouping import group_means
from .rows import Results, as_batch, binary_step, evaluate, results_of, working_unit

MAX_CELLS = 4096  # a longer menu, in which nearly every row has its own treatment, is pooled on a grid of this size
FURTHEST_OUTSIDE = 0.25  # of a range: the beliefs about a surface's shape do not stretch to results further out
ENOUGH_REPEATS = 60  # degrees of freedom that give the noise's sd to about a tenth
NEIGHBOUR_FREEDOM = 6  # the weight of differences between neighbours, which hold some signal as well as noise
NOISE_REACH = 0.12  # times the root of d: how far a cell looks for others with the same noise
NOISE_SHRINKAGE = 10  # degrees of freedom given to the overall noise, per unit of kurtosis above 1
NOISE_ANCHORS = 200  # the noise is smooth, so it is worked out at no more places than this
QUIETEST_CELL = 0.05  # of the overall variance: a run of zeros never counts as certainty
LEAST_NOISE = 1e-3  # of the objective's spread: keeps the fit well conditioned when there is no noise
DIGITS = 9  # standardised figures are rounded, so that the rounding errors of a change of units alter nothing


@dataclass(frozen=True, eq=False)
class Cells:
    batch: np.ndarray  # (k,) from 0; -1 for a pilot
    points: np.ndarray  # (k, d) unit coordinates; 0 for the control
    control: np.ndarray  # (k,) bool
    count: np.ndarray  # (k,) of rows or, in a clustered study, of clusters
    mean: np.ndarray  # (k,)
    variance: np.ndarray  # (k,) of the mean
    noise: float  # the typical variance of one row or cluster
    spread: float  # the same, if the treatments had no effect
    freedom: float  # degrees of freedom behind `noise`
    varied: bool  # false if, within each batch, every treatment had the same results
    origin: float  # objective = origin + scale * standardised value
    scale: float  # negative when the goal is to minimise
    rows: int  # with a result, in these cells
    distant: int = 0  # rows with a result that were left out, being far outside the present ranges

    def objective(self, value: np.ndarray) -> np.ndarray:
        return self.origin + self.scale * value

    @property
    def margin(self) -> float:
        """Half of a 95% interval, in the objective's units, per standardised sd. Wider if the noise is ill known."""
        return float(abs(self.scale) * stdtrit(self.freedom, 0.975))


@dataclass(frozen=True, eq=False)
class _Sums:
    batch: np.ndarray
    points: np.ndarray
    control: np.ndarray
    count: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # of the rows about their cell's mean
    fourths: np.ndarray


def objective_of(design: Design, played: Played) -> np.ndarray:
    return evaluate(design, design.formula, played.sheet.treatments, played.outcomes)


def reduce_rows(design: Design, space: Space, history: History, pilot: bool = False) -> Cells | None:
    """The objective's cells. None until some treatment other than the control has a result.

    With `pilot`, the history's pilot, if it has one, comes first as a batch numbered -1; the study's own batches keep
    their numbers from 0. Anchor and confirmation rows lie on the surface like any other. Rows whose treatment is far
    outside a range that has since been narrowed are left out, and counted in `distant`.
    """
    return reduce_formula(design, design.formula, design.sign, space, history, pilot)


def reduce_formula(
    design: Design, formula: str, sign: int, space: Space, history: History, pilot: bool
) -> Cells | None:
    """The cells of any formula of the outcomes. `sign` is 1 if more of it is better, and otherwise -1."""
    before = [as_batch(design, history.pilot)] if pilot and history.pilot else []
    batches, reference, distant = [], None, 0
    for number, played in enumerate([*before, *history.batches]):
        sheet = played.sheet
        values = evaluate(design, formula, sheet.treatments, played.outcomes)
        points, near = _place(space, sheet.menu)
        if not near.all():
            distant += int((~np.isnan(values) & ~near[sheet.choice]).sum())
            values = np.where(near[sheet.choice], values, np.nan)
        first = float(values[np.isnan(values).argmin()])
        if not np.isnan(first):
            # Measuring from one of the results keeps equal results exactly equal, whatever their size.
            reference = first if reference is None else reference
            results = results_of(sheet, sign * (values - reference), history.roster)
            batches.append(_into_cells(number, results, points, sheet.menu.arm == CONTROL))
    if reference is None or all(batch.control.all() for batch in batches):
        return None
    unit = working_unit(*(batch.results.value for batch in batches))
    batches = [replace(each, results=replace(each.results, value=each.results.value / unit)) for each in batches]
    adjusted = _adjusted(design, history.roster, batches)
    parts = (vars(_sum_batch(*pair)).values() for pair in zip(batches, adjusted, strict=True))
    sums = _Sums(*map(np.concatenate, zip(*parts, strict=True)))
    rows = sum(batch.results.rows for batch in batches)
    cells = _standardise(sums, lambda: binary_step(design, formula) / unit, rows)
    return replace(
        cells,
        batch=cells.batch - len(before),
        freedom=max(cells.freedom * float(np.mean([each.freedom for each in adjusted])), 1.0),
        origin=reference + sign * unit * cells.origin,
        scale=sign * unit * cells.scale,
        distant=distant,
    )


def _place(space: Space, menu: Menu) -> tuple[np.ndarray, np.ndarray]:
    """Each entry's unit coordinates, and whether it is near enough to the ranges to say anything of them."""
    treated = menu.arm != CONTROL
    points = np.zeros(menu.treatments.shape)
    with np.errstate(divide="ignore", invalid="ignore"):  # a value of 0 is nowhere on a log scale
        points[treated] = space.unit(menu.treatments[treated])
    near = np.abs(points - 0.5).max(1) <= 0.5 + FURTHEST_OUTSIDE
    points[~near] = 0
    return points, near


def _into_cells(number: int, results: Results, points: np.ndarray, control: np.ndarray) -> Layout:
    cell, d = results.entry, points.shape[1]
    if len(points) > MAX_CELLS:
        side = int(MAX_CELLS ** (1 / d) + 1e-9)
        square = np.clip(points * side, 0, side - 1).astype(int) @ side ** np.arange(d)
        points, cell = points[cell], np.where(control, MAX_CELLS, square)[cell]
        points, control = group_means(points, np.ones(len(cell)), cell), np.arange(cell.max() + 1) == MAX_CELLS
    seen = np.bincount(cell, minlength=len(points)) > 0
    return Layout(number, results, cell if seen.all() else (np.cumsum(seen) - 1)[cell], points[seen], control[seen])


def _adjusted(design: Design, roster: Roster | None, batches: Sequence[Layout]) -> list[Adjusted]:
    """Each batch's values, less what the roster explains. A pilot's rows are not on the roster."""
    plain = [Adjusted(batch.results.value) for batch in batches]
    known = [batch for batch in batches if batch.results.unit is not None]
    if roster is None or design.roster is None or not known:
        return plain
    return plain[: -len(known)] + adjust(roster, design.roster.reusable, known)


def _sum_batch(batch: Layout, adjusted: Adjusted) -> _Sums:
    cell, count = batch.cell, np.bincount(batch.cell)
    mean = np.bincount(cell, adjusted.value) / count
    squares = (adjusted.value - mean[cell]) ** 2
    moments = adjusted.inflation * np.bincount(cell, squares), adjusted.inflation**2 * np.bincount(cell, squares**2)
    return _Sums(np.full(len(count), batch.number), batch.points, batch.control, count, mean, *moments)


def _standardise(sums: _Sums, step: Callable[[], float], rows: int) -> Cells:
    treated = ~sums.control
    first = treated & (sums.batch == sums.batch[treated][0])
    centre = np.average(sums.mean[first], weights=sums.count[first])
    noise, freedom = _overall_noise(sums)
    # The first batch covers the whole space, so its spread holds the treatments' effect as well as the noise.
    spread = _spread(sums, treated)
    variance = max(noise, _spread(sums, first)) or spread
    varied = variance > 0
    if not varied:
        # The variance there would be had one binary answer gone the other way.
        noise = step() ** 2 / int(sums.count[treated].sum())
        variance = noise or float(np.var(sums.mean))
    unit = variance or 1.0
    noise = max(noise / unit, LEAST_NOISE**2)
    return Cells(
        batch=sums.batch,
        points=sums.points,
        control=sums.control,
        count=sums.count,
        mean=np.round((sums.mean - centre) / np.sqrt(unit), DIGITS) + 0.0,
        variance=round(noise, DIGITS) * np.round(_relative_noise(sums, noise * unit), DIGITS) / sums.count,
        noise=round(noise, DIGITS),
        spread=max(spread / unit, noise),
        freedom=freedom,
        varied=varied,
        origin=float(centre),
        scale=float(np.sqrt(variance)),
        rows=rows,
    )


def _spread(sums: _Sums, among: np.ndarray) -> float:
    """The variance of these cells' rows about their batches' means."""
    batch, count, mean = sums.batch[among], sums.count[among], sums.mean[among]
    between = count @ (mean - group_means(mean[:, None], count, batch)[batch, 0]) ** 2
    return float((sums.squares[among].sum() + between) / max(count.sum() - len(set(batch.tolist())), 1))


def _overall_noise(sums: _Sums) -> tuple[float, float]:
    """A row's variance and its degrees of freedom: from repeats and, when those are few, from neighbours."""
    treated = ~sums.control
    squares, freedom = float(sums.squares[treated].sum()), float((sums.count[treated] - 1).sum())
    if freedom >= ENOUGH_REPEATS:
        return squares / freedom, freedom
    differences = []
    for batch in np.unique(sums.batch[treated]):
        cells = np.flatnonzero(treated & (sums.batch == batch))
        if len(cells) > 1:
            asked = cells[:: 1 + len(cells) // NOISE_ANCHORS]
            distance = np.where(asked[:, None] == cells, np.inf, cdist(sums.points[asked], sums.points[cells]))
            near = cells[distance.argmin(1)]
            differences.append(
                (sums.mean[asked] - sums.mean[near]) ** 2 / (1 / sums.count[asked] + 1 / sums.count[near])
            )
    if not differences:
        return (squares / freedom, freedom) if freedom else (float(np.var(sums.mean)), 1.0)
    pairs = np.concatenate(differences)
    weight = min(NEIGHBOUR_FREEDOM, len(pairs) / 2)
    return float(squares + weight * pairs.mean()) / (freedom + weight), freedom + weight


def _relative_noise(sums: _Sums, noise: float) -> np.ndarray:
    """Each cell's noise as a multiple of the overall noise: smooth over treatments, with a factor per batch.

    A cell's own variance would give the most weight to cells in which nobody happened to buy. Rare events and heavy
    tails make variances harder to learn, so the higher the kurtosis, the harder they are pulled to the overall one.
    """
    freedom, squares = sums.count - 1.0, sums.squares / noise
    if squares.sum() < 1e-6:
        return np.ones(len(freedom))
    kurtosis = sums.count[freedom > 0].sum() * sums.fourths.sum() / sums.squares.sum() ** 2
    prior = NOISE_SHRINKAGE * (max(kurtosis, 3) - 1)
    points = sums.points + 10 * sums.control[:, None]  # the control is nobody's neighbour
    anchors = points[np.r_[0 : len(points) : 1 + len(points) // NOISE_ANCHORS, sums.control.argmax()]]
    distance = cdist(anchors, points, "sqeuclidean")
    nearness = np.exp(-np.minimum(distance / (2 * NOISE_REACH**2 * points.shape[1]), 50))
    local = ((nearness @ squares + prior) / (nearness @ freedom + prior)) @ nearness / nearness.sum(0)
    seasonal = (np.bincount(sums.batch, squares / local) + prior) / (np.bincount(sums.batch, freedom) + prior)
    return np.maximum(local * seasonal[sums.batch], QUIETEST_CELL)
