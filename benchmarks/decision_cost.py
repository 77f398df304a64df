"""Measures what one `pooled` decision costs as a study grows.

python -m benchmarks.decision_cost
"""

import tracemalloc
from collections.abc import Callable
from timeit import repeat

import numpy as np

from experiments_app.engine import Experiment
from experiments_app.engine.fitting.cells import reduce_rows
from experiments_app.engine.geometry.space import Space
from experiments_app.engine.narrowing import decide

from .landscapes import FAMILIES, FIELD_FAMILIES, Landscape
from .scoring import Pooled

SEEDS = range(5)
SMALL, LARGE = 10_000, 1_000_000
NOISE = 0.7


def study_before_last_batch(landscape: Landscape, batches: int, participants: int, seed: int) -> Experiment:
    """A study that has results for this many batches and participants, and has planned one batch more."""
    size = participants // batches
    policy, rng = Pooled(landscape.d, [size] * (batches + 1), seed), np.random.default_rng(seed)
    for _ in range(batches):
        points = policy.ask(size)
        policy.tell(points, landscape(points) + NOISE * rng.standard_normal(size))
    return policy.experiment


def milliseconds(call: Callable[[], object]) -> float:
    return 1000 * min(repeat(call, number=1, repeat=3))


def decision_times(landscape: Landscape, participants: int, seed: int) -> tuple[float, float]:
    """The time of the pass over the rows, and of the rest, in the decision that plans the last of five batches."""
    experiment = study_before_last_batch(landscape, 4, participants, seed)
    design, history = experiment.design, experiment.history
    rows = milliseconds(lambda: reduce_rows(design, Space(design.factors), history))
    return rows, milliseconds(lambda: decide(design, history, 4)) - rows


def main() -> None:
    landscapes = [Landscape(family, 0) for family in (FAMILIES["dose"], FAMILIES["paper"], FIELD_FAMILIES["six"])]
    print(f"| Factors | Decision at {SMALL:,} | At {LARGE:,} | Ratio | Pass over the rows, at each size |")
    print("|---|---|---|---|---|")
    for landscape in landscapes:
        (few_rows, small), (many_rows, large) = (
            np.mean([decision_times(landscape, size, seed) for seed in SEEDS], axis=0) for size in (SMALL, LARGE)
        )
        print(
            f"| {landscape.d} | {small:.1f} ms | {large:.1f} ms | {large / small:.1f} "
            f"| {few_rows:.1f} and {many_rows:.0f} ms |"
        )
    tracemalloc.start()
    study_before_last_batch(landscapes[-1], 20, LARGE, 0)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    print(f"\nA study of 6 factors, 20 batches and {LARGE:,} participants allocates {peak:.0f} MB at its peak.")


if __name__ == "__main__":
    main()
