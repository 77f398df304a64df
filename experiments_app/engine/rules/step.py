"""What a narrowing rule provides, and what it hands back after each batch."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..decision import Cube, Decision
from ..design import Design
from ..fitting.recommendation import Recommendation
from ..geometry.partition import Partition
from ..geometry.space import Space
from ..sheet import History, Menu


@dataclass(frozen=True, eq=False)
class Step:
    cubes: tuple[Cube, ...]
    next_size: int
    recommendation: Recommendation | None = None
    theta: list[float] | None = None  # the fit's hyperparameters, from which the next fit starts
    fresh: tuple[int, ...] = ()  # the cubes on ground that an amendment has just opened

    def state(self) -> dict[str, Any]:
        leader = self.recommendation.treatment.tolist() if self.recommendation else None
        return {"theta": self.theta, "leader": leader, "fresh": list(self.fresh)}


@dataclass(frozen=True, eq=False)
class Offer:
    """A batch's menu, fixed before any unit is drawn."""

    menu: Menu
    within: Partition | None = None  # if given, each row draws its own treatment inside its entry's cube of these


class NarrowingRule(Protocol):
    def open_study(self, design: Design, space: Space, history: History, rng: np.random.Generator) -> Step: ...

    def narrow(
        self, design: Design, space: Space, history: History, previous: Decision, rng: np.random.Generator
    ) -> Step: ...

    def offer(self, design: Design, space: Space, decision: Decision, size: int, rng: np.random.Generator) -> Offer: ...
