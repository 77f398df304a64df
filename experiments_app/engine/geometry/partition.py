"""Cubes that tile the treatment space. c counts cubes; corners are marks (see space.py)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..decision import Cube, Fate
from .space import Space

SEARCHES = (64, 1024, 16_384)  # points tried in a cube for one that is allowed, in turn
SEARCH_BUDGET = 2**18  # points in one search, over all cubes


@dataclass(frozen=True, eq=False)
class Partition:
    space: Space
    start: np.ndarray  # (c, d)
    stop: np.ndarray  # (c, d)

    @classmethod
    def whole(cls, space: Space) -> "Partition":
        return cls(space, np.zeros((1, space.d)), np.array([[axis.end for axis in space.axes]]))

    @classmethod
    def of(cls, space: Space, cubes: Sequence[Cube]) -> "Partition":
        return cls(space, np.array([cube.start for cube in cubes]), np.array([cube.stop for cube in cubes]))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: np.ndarray) -> "Partition":
        return Partition(self.space, self.start[which], self.stop[which])

    @property
    def _is_whole(self) -> bool:
        return len(self) == 1 and not self.start.any() and bool((self.stop == self.whole(self.space).stop).all())

    @cached_property
    def middles(self) -> np.ndarray:
        return self.space.by_axis(lambda axis, start, stop: axis.middle(start, stop), self.start, self.stop)

    @cached_property
    def edges(self) -> np.ndarray:
        """(c, d) lengths in unit coordinates; 0 along an axis on which the cube cannot be split."""
        edges = self.space.by_axis(lambda axis, a, b: axis.border(b) - axis.border(a), self.start, self.stop)
        return np.where(self.middles > self.start, edges, 0)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.space.by_axis(lambda axis, start, stop: axis.share(start, stop), self.start, self.stop).prod(1)

    @cached_property
    def lowest(self) -> np.ndarray:
        return self.space.by_axis(lambda axis, start: axis.first(start), self.start)

    @cached_property
    def highest(self) -> np.ndarray:
        return self.space.by_axis(lambda axis, stop: axis.last(stop), self.stop)

    @cached_property
    def centres(self) -> np.ndarray:
        """(c, d) unit coordinates of a deliverable point in the middle of each cube."""
        return self.space.unit(self.representatives)

    @cached_property
    def representatives(self) -> np.ndarray:
        """(c, d) each cube's middle treatment or, if that is forbidden, one in the middle of its allowed part."""
        treatments = self.inside(np.full(self.start.shape, 0.5))
        if not self.space.constraints:
            return treatments
        wanting = np.flatnonzero(
            ~self.space.allowed(treatments) & ~self.space.surely_forbids(self.lowest, self.highest)
        )
        for count in SEARCHES:
            if not len(wanting) or (count > SEARCHES[0] and count * len(wanting) > SEARCH_BUDGET):
                break
            tried = self[wanting].samples(count)
            flat = tried.reshape(-1, self.space.d)
            allowed = self.space.allowed(flat).reshape(len(wanting), -1, 1)
            points, found = self.space.unit(flat).reshape(tried.shape), allowed.any((1, 2))
            middle = (points * allowed).sum(1, keepdims=True) / np.maximum(allowed.sum(1, keepdims=True), 1)
            nearest = np.where(allowed, (points - middle) ** 2, np.inf).sum(2).argmin(1)
            treatments[wanting[found]] = tried[found, nearest[found]]
            wanting = wanting[~found]
        if len(wanting) and not self._is_whole:  # the sliver for which the design was accepted is never lost
            known = Partition.whole(self.space).representatives[0]
            treatments[wanting[self[wanting].holds(known)]] = known
        return treatments

    @cached_property
    def forbidden(self) -> np.ndarray:
        """(c,) the cubes in which no allowed treatment was found."""
        if not self.space.constraints:
            return np.zeros(len(self), dtype=bool)
        return ~self.space.allowed(self.representatives)

    def samples(self, count: int) -> np.ndarray:
        """(c, 2 ** d + count, d) treatments in each cube: its corners, then points that fill it evenly."""
        d = self.space.d
        fractions = np.vstack([corners(d), filling(count, d)])
        each = self[np.repeat(np.arange(len(self)), len(fractions))]
        return each.inside(np.tile(fractions, (len(self), 1))).reshape(len(self), -1, d)

    def inside(self, fractions: np.ndarray) -> np.ndarray:
        """The deliverable treatments that lie these fractions of the way through the cubes."""
        return self.space.by_axis(lambda axis, *columns: axis.inside(*columns), self.start, self.stop, fractions)

    def holds(self, treatment: np.ndarray) -> np.ndarray:
        return np.all((self.lowest <= treatment) & (treatment <= self.highest), axis=1)

    def split(self, chosen: np.ndarray, along: np.ndarray | int) -> tuple["Partition", np.ndarray]:
        """Halve the chosen cubes that can be halved along their given axes. Also gives each new cube's parent."""
        cubes, along = np.arange(len(self)), np.broadcast_to(along, len(self))
        middle = self.middles[cubes, along]
        parent = np.repeat(cubes, 1 + (chosen & (middle > self.start[cubes, along])))
        lower = np.flatnonzero(np.diff(parent) == 0)
        start, stop, halved = self.start[parent], self.stop[parent], parent[lower]
        stop[lower, along[halved]] = start[lower + 1, along[halved]] = middle[halved]
        return Partition(self.space, start, stop), parent

    def halved(self, among: np.ndarray, most: int) -> tuple["Partition", np.ndarray]:
        """Split at most so many of these cubes, the longest first, each along its longest edge."""
        # Rounded, so that equal edges go in order.
        edges = np.where((self.edges > 0) & among[:, None], np.round(self.edges, 9), -1)
        chosen = np.zeros(len(self), dtype=bool)
        chosen[np.argsort(-edges.max(1), kind="stable")[:most]] = True
        return self.split(chosen & among, edges.argmax(1))

    def merged(self) -> "Partition":
        """The same ground in fewer boxes, by joining neighbours that share a whole face."""
        start, stop = self.start, self.stop
        for k in [*range(self.space.d)] * 2:
            face = np.delete(np.hstack([start, stop]), [k, k + self.space.d], axis=1)
            order = np.lexsort((start[:, k], *face.T))
            start, stop, face = start[order], stop[order], face[order]
            apart = (face[1:] != face[:-1]).any(1) | (start[1:, k] != stop[:-1, k])
            start, stop = start[np.r_[True, apart]], stop[np.r_[apart, True]]
        return Partition(self.space, start, stop)

    def bounds(self) -> list[dict[str, list[float]]]:
        ends = np.stack([self.lowest, self.highest], axis=2).tolist()
        return [dict(zip(self.space.names, cube, strict=True)) for cube in ends]

    def record(
        self,
        *,
        live: np.ndarray,
        was_live: np.ndarray,
        parent: np.ndarray | None = None,
        estimate: np.ndarray | None = None,
        chance: np.ndarray | None = None,
    ) -> tuple[Cube, ...]:
        """The cubes as a decision stores them. `parent` tells which of them are the parts of a split."""
        names: tuple[Fate, ...] = ("out", "eliminated", "reinstated", "live", "forbidden")
        fates = [names[code] for code in np.where(self.forbidden, 4, 2 * live + was_live).tolist()]
        split = np.zeros(len(self), dtype=bool) if parent is None else np.bincount(parent)[parent] > 1
        known = [
            [None] * len(self) if values is None else np.where(np.isnan(values), np.array(None), values).tolist()
            for values in (estimate, chance)
        ]
        marks = self.start.tolist(), self.stop.tolist()
        return tuple(map(Cube, self.bounds(), fates, split.tolist(), self.shares.tolist(), *known, *marks))


def corners(d: int) -> np.ndarray:
    """(2 ** d, d) of the unit cube."""
    return np.arange(2**d)[:, None] >> np.arange(d) & 1


def offsets(count: int, d: int, turn: int) -> np.ndarray:
    """(count, d) steps from -1 to 1 in all directions, and other ones at each turn of a search."""
    return 2 * filling(count * (turn + 1), d)[-count:] - 1


def filling(count: int, d: int) -> np.ndarray:
    """(count, d) points that fill the unit cube evenly, as multiples of irrational numbers do."""
    return (np.arange(count)[:, None] + 0.5) * np.sqrt([2, 3, 5, 7, 11, 13])[:d] % 1


def in_play(cubes: Sequence[Cube]) -> np.ndarray:
    return np.array([cube.in_play for cube in cubes])
