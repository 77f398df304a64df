"""The plays and thresholds of the classic rule. Comments give the line numbers of its Algorithm 1."""

import math
from dataclasses import dataclass

from ..design import MAX_BATCHES, Design


@dataclass(frozen=True)
class Schedule:
    """Batch m, from 1, has cubes of edge 2 ** (1 - m)."""

    total: int
    plays_factor: float
    threshold_factor: float
    max_batches: int

    @classmethod
    def of(cls, design: Design) -> "Schedule":
        rule = design.rule
        noise, lipschitz = rule.noise or 1, rule.lipschitz or 1
        factors = (0.75, 0.25) if rule.preset == "authors" else (16 * (noise / lipschitz) ** 2, 4 * lipschitz)
        return cls(design.total, *factors, rule.max_batches or MAX_BATCHES - 1)

    def plays(self, batch: int) -> int:  # line 4
        return max(1, math.ceil(self.plays_factor * math.log(self.total) * 4 ** (batch - 1)))

    def threshold(self, batch: int) -> float:  # line 7
        return self.threshold_factor * 2.0 ** (1 - batch)


def full_size(design: Design, batch: int, cubes: int) -> int:
    """The rows that give every cube its plays, with the fixed arms' on top."""
    return math.ceil(round(Schedule.of(design).plays(batch) * cubes / design.adaptive_share, 7))
