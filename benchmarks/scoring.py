"""Runs one simulated study with any policy, and scores it."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple, Protocol

import numpy as np

from experiments_app.engine import Design, Experiment

from .landscapes import Landscape, Scenario, paper

AUTHORS_BATCHES = (2176, 10840, 34688, 32296)
PAPER_NOISE = 0.1


class Policy(Protocol):
    def ask(self, n: int) -> np.ndarray:
        """(n, d) points in the unit cube."""

    def tell(self, points: np.ndarray, outcomes: np.ndarray) -> None: ...

    def best(self) -> np.ndarray:
        """(d,) the recommended point."""


MakePolicy = Callable[[int, Sequence[int], int], Policy]  # from the number of factors, the batches' sizes and a seed


class Score(NamedTuple):
    """Regret and gap are shares of what a random treatment loses: 1 has learnt nothing and 0 is perfect."""

    regret: float  # of the participants
    gap: float  # of the recommendation
    seconds: float  # in ask, tell and best


class Pooled:
    """The public Experiment as a policy, with default settings unless further keys of the design are given."""

    def __init__(self, d: int, sizes: Sequence[int], seed: int, **settings: Any) -> None:
        factors = [{"name": f"x{k}", "low": 0, "high": 1} for k in range(d)]
        document = {"factors": factors, "outcomes": [{"name": "y"}], "batches": list(sizes), "seed": seed}
        self.experiment = Experiment(Design.from_dict(document | settings))

    def ask(self, n: int) -> np.ndarray:
        return self.experiment.ask().treatments

    def tell(self, points: np.ndarray, outcomes: np.ndarray) -> None:
        self.experiment.tell({"y": outcomes})

    def best(self) -> np.ndarray:
        best = self.experiment.best()
        assert best is not None
        return np.array(list(best.values()))


def run_study(make_policy: MakePolicy, landscape: Landscape, scenario: Scenario, seed: int, drift: float = 0) -> Score:
    """`drift` is the sd of a shift that every outcome in a batch shares."""
    policy, seconds = make_policy(landscape.d, scenario.sizes, seed), 0.0

    def timed(call: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal seconds
        began = perf_counter()
        result = call(*arguments)
        seconds += perf_counter() - began
        return result

    rng, played = np.random.default_rng([seed, 1, scenario.participants]), []
    for size in scenario.sizes:
        points = timed(policy.ask, size)
        played.append(landscape(points))
        noise = scenario.noise * rng.standard_normal(len(points))
        timed(policy.tell, points, played[-1] + noise + drift * rng.standard_normal())
    regret = 1 - float(np.concatenate(played).mean())
    gap = max(1 - float(landscape(timed(policy.best))[0]), 0)
    return Score(regret / landscape.uniform_gap, gap / landscape.uniform_gap, seconds)


def paper_regret(make_policy: MakePolicy, seed: int, sizes: Sequence[int] = AUTHORS_BATCHES) -> float:
    """Total regret on the paper's example, in the paper's own units."""
    policy, rng = make_policy(2, sizes, seed), np.random.default_rng([seed, 2])
    peak, regret = paper(np.array(0.8), np.array(0.7)), 0.0
    for size in sizes:
        points = policy.ask(size)
        means = paper(*points.T)
        policy.tell(points, means + PAPER_NOISE * rng.standard_normal(len(means)))
        regret += float((peak - means).sum())
    return regret
