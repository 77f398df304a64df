"""Runs the paper's example, redraws its Figures 1 and 2, and times the classic rule against PyXAB's HCT.

python -m benchmarks.paper [--figure docs/images/paper.png]
"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from experiments_app.charts import look
from experiments_app.engine import Design, Experiment
from experiments_app.engine.decision import Decision
from experiments_app.engine.shapes import PAPER_OPTIMUM, paper_example
from experiments_app.engine.simulation import with_normal_noise

from .scoring import PAPER_NOISE, Pooled, paper_regret

PLAYS = 80_000
SEEDS = range(32)
PEAK = paper_example(PAPER_OPTIMUM[None])[0]
SHADES = {"eliminated": look.MUTED, "out": look.PALE_GREY}


def run_classic(seed: int, preset: str | None = "authors") -> tuple[list[Decision], list[np.ndarray], float]:
    """The decision and each play's regret, batch by batch, and the seconds taken."""
    factors = [{"name": name, "low": 0, "high": 1} for name in ("x1", "x2")]
    rule = {"name": "classic", "preset": preset}
    design = Design.from_dict(
        {"factors": factors, "outcomes": [{"name": "y"}], "rule": rule, "participants": PLAYS, "seed": seed}
    )
    respond, rng = with_normal_noise(design, paper_example, PAPER_NOISE), np.random.default_rng(seed)
    began, experiment, decisions = perf_counter(), Experiment(design), []
    while not experiment.finished:
        experiment.tell(respond(experiment.ask(), rng))
        decisions.append(experiment.decision)
    seconds = perf_counter() - began
    return decisions, [PEAK - paper_example(each.sheet.treatments) for each in experiment.history.batches], seconds


def run_hct() -> tuple[float, float]:
    """Regret and seconds. HCT sees each outcome before its next play."""
    from PyXAB.algos.HCT import HCT

    policy, noise = HCT(domain=[[0, 1], [0, 1]]), PAPER_NOISE * np.random.default_rng(0).standard_normal(PLAYS)
    regret = seconds = 0.0
    for play in range(1, PLAYS + 1):
        began = perf_counter()
        point = policy.pull(play)
        seconds += perf_counter() - began
        mean = paper_example(np.array([point]))[0]
        began = perf_counter()
        policy.receive_reward(play, mean + noise[play - 1])
        seconds += perf_counter() - began
        regret += PEAK - mean
    return regret, seconds


def draw(decisions: list[Decision], regrets: list[np.ndarray]) -> Figure:
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=[1, 1.7])
    for axes, decision in zip(above.subplots(1, len(decisions) - 1), decisions, strict=False):
        _tiles(axes, decision, [SHADES.get(cube.fate, "white") for cube in decision.cubes])
        axes.set(title=f"After batch {decision.after}", xticks=[], yticks=[])
    partition, curve = below.subplots(1, 2, width_ratios=[1, 1.5])
    grid = np.mgrid[0:1:200j, 0:1:200j].reshape(2, -1).T
    partition.imshow(paper_example(grid).reshape(200, 200).T, extent=(0, 1, 0, 1), origin="lower", cmap="Blues")
    _tiles(partition, decisions[-1], "none")
    partition.set_title("The final partition, over the mean reward")
    ends = np.cumsum([0, *map(len, regrets)])
    for start, end in zip(ends[1::2], ends[2::2], strict=False):
        curve.axvspan(start, end, color=look.GRID)
    curve.plot(np.concatenate(regrets).cumsum(), color=look.TEAL)
    curve.set(title="Regret, with alternate batches shaded", xlabel="Plays", xlim=(0, PLAYS), ylim=(0, None))
    return figure


def _tiles(axes: Axes, decision: Decision, colours: list[str] | str) -> None:
    tiles = [Rectangle(tuple(cube.start), *np.subtract(cube.stop, cube.start)) for cube in decision.cubes]
    axes.add_collection(PatchCollection(tiles, facecolors=colours, edgecolors=look.INK, linewidths=0.3))
    axes.plot(*PAPER_OPTIMUM, "D", color=look.AMBER, markersize=5)
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", type=Path)
    figure = parser.parse_args().figure
    print(f"classic as printed: regret {np.concatenate(run_classic(0, None)[1]).sum():,.0f}")
    runs = [run_classic(seed) for seed in SEEDS]
    totals = np.array([np.concatenate(regrets).sum() for _, regrets, _ in runs])
    batches = sorted({len(decisions) for decisions, _, _ in runs})
    print(
        f"classic with the authors' constants: regret {totals.mean():,.0f} (sd {totals.std():.0f}), batches {batches}"
    )
    pooled = np.array([paper_regret(Pooled, seed) for seed in SEEDS])
    print(f"pooled with the authors' four batches: regret {pooled.mean():,.0f} (sd {pooled.std():.0f})")
    if find_spec("PyXAB"):
        regret, seconds = run_hct()
        print(f"HCT: regret {regret:,.0f}, and {seconds / np.mean([run[2] for run in runs]):.0f} times classic's time")
    if figure:
        draw(*runs[np.abs(totals - totals.mean()).argmin()][:2]).savefig(figure, dpi=90)


if __name__ == "__main__":
    main()
