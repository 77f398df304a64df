"""The last decision's cubes, carried over to a design whose ranges or constraints may since have been amended."""

from dataclasses import dataclass

import numpy as np

from ..decision import Decision
from ..specification.variables import Factor
from .partition import Partition, in_play
from .space import Axis, Space

MAX_FRESH = 512  # cubes into which new ground is cut
PROBES = 16  # points in a cube, besides its corners, at which a lifted constraint is noticed


@dataclass(frozen=True, eq=False)
class Ground:
    """Where a decision starts from. c counts cubes."""

    cubes: Partition
    live: np.ndarray  # (c,)
    source: np.ndarray  # (c,) index into the last decision's cubes, or -1
    fresh: np.ndarray  # (c,) allowed now, but forbidden or out of range before

    def opened(self, parent: np.ndarray, allowed: np.ndarray | bool = True) -> tuple[int, ...]:
        """Which of the cubes with these parents lie on fresh ground."""
        return tuple(np.flatnonzero(self.fresh[parent] & allowed).tolist())


def describe_space(space: Space) -> dict[str, list[object]]:
    """What a decision keeps of its space, so that its cubes can be read under another."""
    factors = [factor.model_dump(mode="json", exclude_none=True) for factor in space.factors]
    return {"factors": [*factors], "constraints": [*space.constraints]}


def carry_over(space: Space, previous: Decision, largest_share: float) -> Ground:
    """Fresh ground is live, and is cut into cubes of no more than this share of the space."""
    cubes, live = Partition.of(space, previous.cubes), in_play(previous.cubes)
    source, before = np.arange(len(cubes)), previous.state["space"]
    if before == describe_space(space):
        return Ground(cubes, live, source, np.zeros(len(cubes), dtype=bool))
    old = Space([*map(Factor.model_validate, before["factors"])], before["constraints"])
    cubes, source = _moved(Partition.of(old, previous.cubes), space)
    unknown = np.array([*(cube.fate == "forbidden" for cube in previous.cubes), True])  # the last is source -1
    while True:
        fresh = (unknown[source] | _newly_allowed(cubes, old)) & ~cubes.forbidden
        coarse = fresh & (cubes.shares > largest_share * (1 + 1e-9)) & cubes.edges.any(1)
        if not coarse.any() or fresh.sum() >= MAX_FRESH:
            break
        cubes, parent = cubes.halved(coarse, MAX_FRESH - fresh.sum())
        source = source[parent]
    live = (live[source] | fresh) & ~cubes.forbidden
    return Ground(cubes, live if live.any() else ~cubes.forbidden, source, fresh)


def _newly_allowed(cubes: Partition, old: Space) -> np.ndarray:
    if set(old.constraints) <= set(cubes.space.constraints):
        return np.zeros(len(cubes), dtype=bool)
    tried = cubes.samples(PROBES).reshape(-1, old.d)
    return (cubes.space.allowed(tried) & ~old.allowed(tried)).reshape(len(cubes), -1).any(1)


def _moved(old: Partition, space: Space) -> tuple[Partition, np.ndarray]:
    """The old cubes that still hold a treatment, then slabs that fill the rest of the space; and each one's source."""
    whole = Partition.whole(old.space)
    starts, stops = (
        np.column_stack(
            [_marks(*axes, marks[:, k]) for k, axes in enumerate(zip(old.space.axes, space.axes, strict=True))]
        )
        for marks in (np.vstack([whole.start, old.start]), np.vstack([whole.stop, old.stop]))
    )
    (low, high), ends = (starts[0], stops[0]), Partition.whole(space).stop[0]
    boxes = [*zip(starts[1:], stops[1:], strict=True)]
    for k in range(space.d):  # within the old box along the earlier axes, and on either side of it along this one
        boxes.append((np.r_[low[:k], np.zeros(space.d - k)], np.r_[high[:k], low[k], ends[k + 1 :]]))
        boxes.append((np.r_[low[:k], high[k], np.zeros(space.d - k - 1)], np.r_[high[:k], ends[k:]]))
    start, stop = np.array(boxes).transpose(1, 0, 2)
    kept = np.flatnonzero((stop > start).all(1))
    return Partition(space, start[kept], stop[kept]), np.where(kept < len(old), kept, -1)


def _marks(old: Axis, new: Axis, marks: np.ndarray) -> np.ndarray:
    values = np.where(marks >= old.end, old.high, old.division(marks))
    # Rounded, so that float error leaves no sliver where an old border meets the end of the new range.
    return np.round(np.where(marks >= old.end, new.mark(values, after=True), new.mark(values)), 12)
