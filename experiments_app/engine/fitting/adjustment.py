"""Takes out of the results what the roster explains: strata, baseline covariates and reusable units.

One regression over all batches has a free level for each group of like treatments within a batch, so the roster's
terms are learnt only from results that had much the same treatment at the same time. Neither the treatments' effect
nor the way later batches were steered can then pass for a difference between units. The terms are shrunk by as much
as the results call for (a mixed model), so that hundreds of small blocks cost little when they do not matter.

n counts the results of all batches, and q the roster's terms.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ..sheet import Roster
from .grouping import group_points
from .rows import Results

GROUP_SIZE = 5  # near treatments share a level until it has about this many results, to leave some to learn from
FIRST_PENALTY = 4.0  # the noise's variance over a term's, before the results have been heard
ROUNDS = 10  # of re-estimating the penalties
SETTLED = 0.05  # a change in every log penalty smaller than this ends the rounds
MOST_SPENT = 0.7  # of the degrees of freedom: blocks of two need a little over 0.6
ROUNDING = 1e-10  # of the largest result: differences within groups no greater than this are float error
LEAST_KEPT = 0.25  # of a batch's information, as far as the corrections below are trusted


@dataclass(frozen=True, eq=False)
class Layout:
    """A batch's results, each in one of its cells."""

    number: int
    results: Results
    cell: np.ndarray  # for each result
    points: np.ndarray  # (cells, d)
    control: np.ndarray  # (cells,)


@dataclass(frozen=True, eq=False)
class Adjusted:
    value: np.ndarray  # for each of a batch's results
    inflation: float = 1.0  # turns the values' variance within a cell into the one that the cell's mean behaves by
    freedom: float = 1.0  # the share of the degrees of freedom that the regression left


def adjust(roster: Roster, reusable: bool, batches: Sequence[Layout]) -> list[Adjusted]:
    results = [batch.results for batch in batches]
    plain, blocks = [Adjusted(each.value) for each in results], _terms(roster, reusable, results)
    if not blocks:
        return plain
    value, terms = np.concatenate([each.value for each in results]), sparse.hstack(blocks, format="csr")
    sizes = [len(each.value) for each in results]
    batch, group = np.repeat(np.arange(len(sizes)), sizes), _numbered([_groups(each) for each in batches])
    regression = _Regression(terms, np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks]), group)
    if np.abs(regression.within_groups(value)).max() <= ROUNDING * np.abs(value).max():
        return plain
    effects, penalty = regression.fit(value)
    explained = terms @ effects
    cleaned = value - explained + explained.mean()
    residual = regression.within_groups(cleaned)

    # Within a group, the terms take a known share of any difference between treatments with them. It is given back.
    efficiency = _efficiency(terms, penalty, batch, _numbered([each.cell for each in batches]))
    cleaned += residual * (1 / efficiency[batch] - 1)
    left = regression.freedom_left(penalty, batch)
    parts = np.split(cleaned, np.cumsum(sizes)[:-1])
    return list(map(Adjusted, parts, (efficiency / left).tolist(), left.tolist()))


def _terms(roster: Roster, reusable: bool, results: Sequence[Results]) -> list[sparse.csr_array]:
    """A block of (n, some) columns for each kind of term. Those in a block are shrunk alike."""
    labels = [] if roster.stratum is None else [roster.stratum]
    if reusable:
        labels.append(np.arange(len(roster)))
    blocks = []
    for codes in labels:
        level = np.concatenate([each.shared(codes) for each in results])
        count = np.bincount(level)
        # A level with one result cannot be told from its noise, nor one with them all from the mean.
        blocks.append(_indicators(level)[:, np.flatnonzero((count > 1) & (count < len(level)))])
    if columns := _covariates(roster, results):
        blocks.append(sparse.csr_array(np.column_stack(columns)))
    return [block for block in blocks if block.shape[1]]


def _covariates(roster: Roster, results: Sequence[Results]) -> list[np.ndarray]:
    """Standardised columns. A blank takes the mean, and a further column says which were blank."""
    columns = []
    for given in roster.covariates.T:
        blank = np.isnan(given)
        if blank.all():
            continue
        filled = np.where(blank, given[~blank].mean(), given)
        for by_unit in (filled, blank.astype(float)) if blank.any() else (filled,):
            column = np.concatenate([each.averaged(by_unit[each.unit]) for each in results])
            if (sd := column.std()) > 1e-12 * np.abs(column).max():
                columns.append((column - column.mean()) / sd)
    return columns


def _groups(batch: Layout) -> np.ndarray:
    treated, count = ~batch.control, np.bincount(batch.cell)
    group = np.zeros(len(count), dtype=int)
    if treated.any():
        most = max(int(count[treated].sum()) // GROUP_SIZE, 1)
        group[treated] = batch.control.any() + group_points(batch.points[treated], count[treated], most)
    return group[batch.cell]


def _numbered(codes: Sequence[np.ndarray]) -> np.ndarray:
    """Each batch's codes, from 0, as one run in which no two batches share a code."""
    starts = np.cumsum([0, *(each.max() + 1 for each in codes[:-1])])
    return np.concatenate([each + start for each, start in zip(codes, starts, strict=True)])


def _indicators(level: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(level)), level, np.arange(len(level) + 1)))


def _totals(terms: sparse.csr_array, level: np.ndarray) -> sparse.csr_array:
    return _indicators(level).T.tocsr() @ terms


def _parents(level: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """For each level, the outer level that it lies in."""
    parent = np.empty(level.max() + 1, dtype=int)
    parent[level] = outer
    return parent


class _Regression:
    """Ridge regression on the terms, within groups."""

    def __init__(self, terms: sparse.csr_array, block: np.ndarray, group: np.ndarray) -> None:
        self._terms, self._block, self._group, self._count = terms, block, group, np.bincount(group)
        self._gram, self._sums = terms.T.tocsr() @ terms, _totals(terms, group)
        self._information = np.maximum(self._gram.diagonal() - (1 / self._count) @ self._sums.power(2), 0)  # (q,)
        self._freedom = len(group) - len(self._count)

    def within_groups(self, value: np.ndarray) -> np.ndarray:
        return value - (np.bincount(self._group, value) / self._count)[self._group]

    def fit(self, value: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(q,) effects and penalties. Each block's penalty is the noise's variance over that of its effects."""
        centred = self.within_groups(value)
        target, total = centred @ self._terms, centred @ centred
        proposed, effects = np.full(self._block.max() + 1, FIRST_PENALTY), np.zeros(len(target))
        for _ in range(ROUNDS):
            penalties = proposed
            while (spent := self._spent(penalties)).sum() > MOST_SPENT * self._freedom:
                penalties = 1.5 * penalties
            penalty = penalties[self._block]
            effects = self._solve(target, penalty, effects)
            noise = max(total - effects @ (target + penalty * effects), 1e-9 * total) / (self._freedom - spent.sum())
            # One imagined term of the size first assumed steadies a block that has few.
            proposed = (spent + 1) / (np.bincount(self._block, effects**2) / noise + 1 / FIRST_PENALTY)
            if np.abs(np.log(proposed / penalties)).max() < SETTLED:
                break
        return effects, penalty

    def _spent(self, penalties: np.ndarray) -> np.ndarray:
        """Each block's degrees of freedom. Terms are counted as if they did not overlap, which is the safe side."""
        return np.bincount(self._block, self._information / (self._information + penalties[self._block]))

    def _solve(self, target: np.ndarray, penalty: np.ndarray, start: np.ndarray) -> np.ndarray:
        def times(effects: np.ndarray) -> np.ndarray:
            return self._gram @ effects - self._sums.T @ (self._sums @ effects / self._count) + penalty * effects

        system = LinearOperator(self._gram.shape, times, dtype=float)
        scaling = sparse.diags_array(1 / (self._information + penalty))
        return cg(system, target, start, rtol=1e-6, maxiter=200, M=scaling)[0]

    def freedom_left(self, penalty: np.ndarray, batch: np.ndarray) -> np.ndarray:
        """For each batch, the share of its degrees of freedom within groups that the terms did not use."""
        weight, home = 1 / (self._information + penalty), _parents(self._group, batch)
        spent = np.bincount(batch, self._terms.power(2) @ weight)
        spent -= np.bincount(home, self._sums.power(2) @ weight / self._count)
        return np.clip(1 - spent / np.maximum(np.bincount(home, self._count - 1), 1), LEAST_KEPT, 1)


def _efficiency(terms: sparse.csr_array, penalty: np.ndarray, batch: np.ndarray, cell: np.ndarray) -> np.ndarray:
    """For each batch, the share of the information on differences between its cells that the terms leave.

    This is a block design's efficiency factor: 1 if every block holds every treatment, and 1/2 for scattered pairs.
    """
    squares = terms.power(2)
    weight, home, count = 1 / (squares.sum(0) + penalty), _parents(cell, batch), np.bincount(cell)
    share, by_cell = count / np.bincount(batch)[home], _totals(terms, cell)
    by_batch = _totals(by_cell, home)
    # The weighted squares of by_cell - share * by_batch, expanded so that nothing dense is made.
    lost = np.bincount(home, by_cell.power(2) @ weight) + np.bincount(home, share**2) * (by_batch.power(2) @ weight)
    lost -= 2 * _totals(sparse.diags_array(share) @ by_cell, home).multiply(by_batch) @ weight
    return np.clip(1 - lost / np.maximum(np.bincount(home, count * (1 - share)), 1), LEAST_KEPT, 1)
