"""Scores the pooled rule and its peers on the benchmark, prints the table and draws the figure.

python -m benchmarks.comparison [--seeds 32] [--ax-seeds 4] [--field] [--figure docs/images/comparison.svg]
"""

import argparse
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from experiments_app import charts
from experiments_app.charts import look

from . import peers
from .landscapes import FAMILIES, FIELD_FAMILIES, SCENARIOS, Family, Landscape
from .scoring import Pooled, run_study

METHODS = {
    "Factorial trial": (peers.Factorial, "numpy"),
    "Thompson sampling": (peers.Thompson, "numpy"),
    "Optuna": (peers.Optuna, "optuna"),
    "Ax": (peers.Ax, "ax"),
    "BLiN Field": (Pooled, "numpy"),
}
DRIFTS = (0, 1)


def measure(families: dict[str, Family], seeds: int, ax_seeds: int) -> dict[str, np.ndarray]:
    """For each installed method, (studies, drifts, scores). Methods take turns, so all meet the same machine."""
    installed = {name: make for name, (make, needs) in METHODS.items() if find_spec(needs)}
    scores: dict[str, list] = {name: [] for name in installed}
    for seed, family in product(range(seeds), families.values()):
        landscape = Landscape(family, seed)
        for scenario, (name, make) in product(SCENARIOS.values(), installed.items()):
            if name != "Ax" or seed < ax_seeds:
                scores[name].append([run_study(make, landscape, scenario, seed, drift) for drift in DRIFTS])
    return {name: np.array(rows) for name, rows in scores.items() if rows}


def table(scores: dict[str, np.ndarray]) -> str:
    lines = ["| Method | Studies | Regret | Gap | Regret with drift | Gap with drift | Time |", "|---" * 7 + "|"]
    for name, rows in scores.items():
        means, errors = rows.mean(0)[:, :2].ravel(), (rows.std(0) / np.sqrt(len(rows)))[:, :2].ravel()
        ratio = rows[..., 2].sum() / scores["BLiN Field"][: len(rows), :, 2].sum()
        cells = [f"{mean:.3f} ± {error:.3f}" for mean, error in zip(means, errors, strict=True)]
        lines.append(f"| {name} | {len(rows)} | {' | '.join(cells)} | {ratio:.2g}× |")
    return "\n".join(lines)


def draw(scores: dict[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(8.6, 2.6), layout="constrained")
    colours = [look.TEAL if name == "BLiN Field" else look.MUTED for name in scores]
    titles = ("Regret of participants", "Gap of the recommendation")
    for column, (axes, title) in enumerate(zip(figure.subplots(1, 2, sharey=True), titles, strict=True)):
        bars = axes.barh(list(scores), [rows[:, 0, column].mean() for rows in scores.values()], 0.6, color=colours)
        axes.bar_label(bars, fmt="%.3f", padding=4)
        axes.set_title(f"{title} (lower is better)", loc="left", fontsize=10)
        axes.set_xticks([])
        axes.margins(x=0.15)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=32)
    parser.add_argument("--ax-seeds", type=int, default=4, help="Ax takes about four minutes a seed")
    parser.add_argument("--field", action="store_true", help="use the further shapes, not the benchmark's")
    parser.add_argument("--figure", type=Path)
    options = parser.parse_args()
    with threadpool_limits(1):
        scores = measure(FIELD_FAMILIES if options.field else FAMILIES, options.seeds, options.ax_seeds)
    print(table(scores))
    print(f"\nBLiN Field takes {1000 * scores['BLiN Field'][..., 2].mean():.0f} ms a study.")
    if missing := [name for name in METHODS if name not in scores]:
        print(f"Not run: {', '.join(missing)}. Install the peers with `pip install '.[peers]'`.")
    if options.figure:
        options.figure.write_bytes(charts.render(draw(scores)))


if __name__ == "__main__":
    main()
