"""A truth that answers each assignment with a random row of real data, at the nearest treatment."""

import numpy as np
from scipy.spatial import KDTree

from ..design import Design
from ..fitting.rows import evaluate
from ..geometry.space import Space
from ..sheet import Pilot
from .guess import Guess, simulated_outcomes
from .pilots import rows_to_replay
from .truths import Luck, is_control, weighted_moments, within_ranges

MAX_TIES = 12  # a gap in a grid of six factors has this many neighbours
TIE = 1e-9  # of a range: distances that differ by less are equal


class Replay:
    """The rows are kept in groups, one for each treatment in the data."""

    def __init__(self, design: Design, guess: Guess, data: Pilot) -> None:
        self.design, self.space = design, Space.of(design)
        self.names = [outcome.name for outcome in simulated_outcomes(design)]
        given, rows = rows_to_replay(design, guess, data)
        treatments, group, self.sizes = np.unique(given, axis=0, return_inverse=True, return_counts=True)
        self.rows = rows[np.argsort(group.ravel(), kind="stable")].astype(float)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.control = np.flatnonzero(is_control(design, treatments))
        self.inside = np.flatnonzero((within_ranges(design, treatments) == treatments).all(1))
        self.tree = KDTree(self.space.unit(treatments[self.inside]))
        self._tallies: dict[tuple[int, ...], tuple[np.ndarray, np.ndarray]] = {}

    def answer(self, treatments: np.ndarray, choice: np.ndarray, luck: Luck) -> dict[str, np.ndarray]:
        groups, sizes = self._nearest(treatments)
        ends = np.cumsum(sizes, axis=1)[choice]
        pick = (luck() * ends[:, -1]).astype(int)
        among = (pick[:, None] >= ends).sum(1)
        group = groups[choice, among]
        return self._columns(self.rows[self.starts[group] + ends[np.arange(len(pick)), among] - 1 - pick])

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moments, (groups, sizes) = np.empty((2, len(treatments))), self._nearest(treatments)
        for index, treatment in enumerate(treatments):
            rows, counts = self._distinct_rows(tuple(groups[index, sizes[index] > 0]))
            values = evaluate(self.design, formula, treatment[None], self._columns(rows))
            moments[:, index] = np.ravel(weighted_moments(np.zeros_like(counts), values, counts))
        return moments[0], moments[1]

    def _distinct_rows(self, groups: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        if groups not in self._tallies:
            rows = np.vstack([self.rows[self.starts[group] :][: self.sizes[group]] for group in groups])
            self._tallies[groups] = np.unique(rows, axis=0, return_counts=True)
        return self._tallies[groups]

    def _nearest(self, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n, k) near groups, with the sizes of those that tie for nearest and 0 for the rest."""
        points = self.space.unit(within_ranges(self.design, treatments))
        distance, near = self.tree.query(points, k=[*range(1, min(MAX_TIES, len(self.inside)) + 1)])
        groups, tied = self.inside[near], distance <= distance[:, :1] + TIE
        if len(self.control):
            control = is_control(self.design, treatments)
            groups[control, 0], tied[control, 1:] = self.control[0], False
        return groups, self.sizes[groups] * tied

    def _columns(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.names, rows.T, strict=True))
