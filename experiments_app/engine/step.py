"""What a narrowing rule provides, and what it hands back after each batch."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .decision import Cube, Decision
from .design import Design
from .recommendation import Recommendation
from .sheet import History, Sheet
from .space import Space


@dataclass(frozen=True, eq=False)
class Step:
    cubes: tuple[Cube, ...]
    next_size: int
    recommendation: Recommendation | None = None
    theta: list[float] | None = None  # the fit's hyperparameters, from which the next fit starts

    def state(self) -> dict[str, Any]:
        leader = self.recommendation.treatment.tolist() if self.recommendation else None
        return {"theta": self.theta, "leader": leader}


class NarrowingRule(Protocol):
    def open_study(self, design: Design, space: Space) -> Step: ...

    def narrow(
        self, design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator
    ) -> Step: ...

    def assign(self, design: Design, space: Space, decision: Decision, rng: np.random.Generator) -> Sheet: ...
