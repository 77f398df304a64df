"""A truth that answers each assignment with a random row of real data, at the nearest treatment."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ..design import Design, DesignError
from ..fitting.rows import evaluate
from ..geometry.space import Space
from ..sheet import Pilot
from .guess import Guess, simulated_outcomes
from .truths import Luck, is_control, weighted_moments, within_ranges


class Replay:
    """The rows are kept in groups, one for each treatment in the data."""

    def __init__(self, design: Design, guess: Guess, data: Pilot) -> None:
        self.design, self.space = design, Space.of(design)
        columns: dict[str, Any] = {**guess.others, **design.completed(data.outcomes)}
        self.names = [outcome.name for outcome in simulated_outcomes(design)]
        rows = np.column_stack([np.broadcast_to(columns[name], len(data.treatments)) for name in self.names])
        inside = (within_ranges(design, data.treatments) == data.treatments).all(1)
        complete = ~np.isnan(rows).any(1)
        if not (complete & inside).any():
            raise DesignError({"shape": "The data have no result for a treatment within the factors' ranges."})
        usable = complete & (inside | is_control(design, data.treatments))
        treatments, group, self.sizes = np.unique(
            data.treatments[usable], axis=0, return_inverse=True, return_counts=True
        )
        self.rows = rows[usable][np.argsort(group.ravel(), kind="stable")].astype(float)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.control = np.flatnonzero(is_control(design, treatments))
        self.inside = np.flatnonzero((within_ranges(design, treatments) == treatments).all(1))
        self.tree = KDTree(self.space.unit(treatments[self.inside]))

    def answer(self, treatments: np.ndarray, choice: np.ndarray, luck: Luck) -> dict[str, np.ndarray]:
        group = self._nearest(treatments)[choice]
        return self._columns(self.rows[self.starts[group] + (luck() * self.sizes[group]).astype(int)])

    def moments(self, formula: str, treatments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moments, nearest = np.empty((2, len(treatments))), self._nearest(treatments)
        for group in np.unique(nearest):
            rows, counts = np.unique(self.rows[self.starts[group] :][: self.sizes[group]], axis=0, return_counts=True)
            for index in np.flatnonzero(nearest == group):
                values = evaluate(self.design, formula, treatments[[index]], self._columns(rows))
                moments[:, index] = np.ravel(weighted_moments(np.zeros_like(counts), values, counts))
        return moments[0], moments[1]

    def _nearest(self, treatments: np.ndarray) -> np.ndarray:
        group = self.inside[self.tree.query(self.space.unit(within_ranges(self.design, treatments)))[1]]
        return np.where(is_control(self.design, treatments), self.control[0], group) if len(self.control) else group

    def _columns(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.names, rows.T, strict=True))
