"""Who takes part in a batch. A candidate is what gets randomised: a cluster, or else a single unit."""

from dataclasses import dataclass

import numpy as np

from ..design import Design
from ..sheet import History, Shortfall
from .allocation import randomise, ranks_within, rounded_for_most


@dataclass(frozen=True, eq=False)
class Candidates:
    """The k clusters or units that the next batch may draw on."""

    stratum: np.ndarray  # (k,) numbered from 0 without gaps
    rows: np.ndarray  # (k,) how many units each has
    units: np.ndarray  # their units, one candidate after another

    @classmethod
    def of(cls, design: Design, history: History, batch: int) -> "Candidates | None":
        layout, roster = design.roster, history.roster
        if layout is None:
            return None
        if roster is None or not len(roster):
            raise Shortfall("units", "The design draws on a roster, which has no units yet. Add them.", 0)
        candidate = np.arange(len(roster)) if roster.cluster is None else roster.cluster
        # A unit added to a cluster that has had its turn is passed over with it.
        used = np.zeros(len(roster), dtype=bool)
        for played in () if layout.reusable else history.batches:
            used[candidate[played.sheet.unit]] = True
        free = ~used[candidate] & (True if roster.wave is None else roster.wave == batch)
        free[list(roster.withdrawn)] = False
        units = np.flatnonzero(free)
        units = units[np.argsort(candidate[units], kind="stable")]
        _, first, rows = np.unique(candidate[units], return_index=True, return_counts=True)
        stratum = np.zeros(len(rows)) if roster.stratum is None else roster.stratum[units[first]]
        return cls(np.unique(stratum, return_inverse=True)[1], rows, units)

    def __len__(self) -> int:
        return len(self.rows)

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """So many candidates in random order, each as likely as any other, spread over the strata in proportion."""
        sizes = np.bincount(self.stratum)
        order = rng.permutation(len(sizes))
        quota = np.bincount(order[randomise(sizes[order], size, rng)], minlength=len(sizes))
        shuffled = rng.permutation(len(self))
        return rng.permutation(shuffled[ranks_within(self.stratum[shuffled]) < quota[self.stratum[shuffled]]])

    def members(self, drawn: np.ndarray) -> np.ndarray:
        """The units of these candidates, those of each one together."""
        rows = self.rows[drawn]
        shift = np.cumsum(self.rows)[drawn] - np.cumsum(rows)
        return self.units[np.repeat(shift, rows) + np.arange(rows.sum())]

    def largest_draw(self, size: int) -> np.ndarray:
        """The rows of each candidate, from most to fewest, in the largest draw that the strata allow."""
        if len(self.units) == len(self):
            return np.ones(size, dtype=int)
        order, sizes = np.argsort(-self.rows, kind="stable"), np.bincount(self.stratum)
        stratum, rows = self.stratum[order], self.rows[order]
        rank, next_up = ranks_within(stratum), np.zeros(len(sizes))
        marginal = rank == (sizes * size // len(self))[stratum]
        next_up[stratum[marginal]] = rows[marginal]
        return rows[rank < rounded_for_most(sizes, size, next_up)[stratum]]
