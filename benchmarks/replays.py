"""Replays two published experiments through the API of a running server.

    python -m benchmarks.replays FOLDER

FOLDER holds thornton_incentive.csv and heady_corn.csv; docs/figures.md says where they come from.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tests.processes import Server
from tests.remote import RemoteStudy

Rows = list[dict[str, str]]
SEEDS = range(1, 21)


def run(server: Server, design: dict[str, Any], answer: Callable[[Rows], np.ndarray]) -> tuple[Rows, dict[str, Any]]:
    """A whole study's data and its final report."""
    study = RemoteStudy(server, design)
    study.call("POST", "launch/")
    while (now := study.settled())["status"] != "finished":
        if now["status"] == "review":
            study.call("POST", f"batches/{now['current_batch']}/close/")
            continue
        rows = study.table(f"batches/{now['current_batch']}/sheet.csv")
        lines = [f"{row['assignment_id']},{value}" for row, value in zip(rows, answer(rows), strict=True)]
        study.upload("\n".join([f"assignment_id,{design['outcomes'][0]['name']}", *lines]).encode())
    return study.table("data.csv"), study.call("GET", "report/").json()


def over_seeds(server: Server, design: dict[str, Any], answer: Callable[..., np.ndarray]) -> tuple[list, np.ndarray]:
    """Each study's mean objective, and (factors, seeds) its recommendation."""
    earned, recommended = [], []
    for seed in SEEDS:
        data, report = run(server, design | {"seed": seed}, partial(answer, rng=np.random.default_rng(seed)))
        earned.append(column(data, "objective").mean())
        recommended.append([report["best"][factor["name"]] for factor in design["factors"]])
    return earned, np.array(recommended, dtype=float).T


def column(rows: Rows, name: str) -> np.ndarray:
    return np.array([float(row[name]) for row in rows])


def thornton(server: Server, folder: Path) -> Iterator[str]:
    """Each assignment is answered by a random person who was offered that amount."""
    people = np.genfromtxt(folder / "thornton_incentive.csv", delimiter=",", names=True)
    offered = {
        amount: people["got_results"][people["incentive"] == amount] for amount in np.unique(people["incentive"])
    }
    offered = {float(amount): answers for amount, answers in offered.items() if len(answers) >= 50}
    design = {
        "name": "Incentive to collect a test result",
        "factors": [{"name": "incentive", "unit": "kwacha", "values": list(offered)}],
        "outcomes": [{"name": "collected", "kind": "binary"}],
        "objective": {"goal": "maximise", "formula": "collected * (500 - incentive)"},
        "batches": [600] * 5,
    }

    def answer(rows: Rows, rng: np.random.Generator) -> np.ndarray:
        return np.array([rng.choice(offered[amount]) for amount in column(rows, "incentive")])

    earned, (recommended,) = over_seeds(server, design, answer)
    worth = [answers.mean() * (500 - amount) for amount, answers in offered.items()]
    yield f"Thornton: equal arms earn {np.mean(worth):.0f} kwacha a participant and the best amount {max(worth):.0f}."
    yield f"  Earned {np.mean(earned):.1f} on average, from {min(earned):.0f} to {max(earned):.0f}."
    yield f"  Recommended {', '.join(f'{amount:g}' for amount in sorted(recommended))}."


def heady(server: Server, folder: Path) -> Iterator[str]:
    """Plots are a square-root response surface fitted to the data, plus a random one of its residuals."""

    def terms(nitrogen: np.ndarray, phosphorus: np.ndarray) -> np.ndarray:
        n, p = np.sqrt(nitrogen), np.sqrt(phosphorus)
        return np.column_stack([np.ones_like(n), n, p, n * n, p * p, n * p])

    nitrogen, phosphorus, harvest = np.loadtxt(folder / "heady_corn.csv", delimiter=",", skiprows=1).T
    weights = np.linalg.lstsq(terms(nitrogen, phosphorus), harvest)[0]
    residuals = harvest - terms(nitrogen, phosphorus) @ weights

    def profit(n: np.ndarray, p: np.ndarray) -> np.ndarray:
        return 1.40 * terms(n, p) @ weights - 0.18 * n - 0.12 * p

    design = {
        "name": "Fertiliser for corn",
        "factors": [
            {"name": name, "unit": "lb/acre", "low": 0, "high": 320, "step": 10} for name in ("nitrogen", "phosphorus")
        ],
        "outcomes": [{"name": "yield", "kind": "number", "unit": "bu/acre"}],
        "objective": {"goal": "maximise", "formula": "1.40 * yield - 0.18 * nitrogen - 0.12 * phosphorus"},
        "batches": [38] * 3,
    }

    def answer(rows: Rows, rng: np.random.Generator) -> np.ndarray:
        return terms(column(rows, "nitrogen"), column(rows, "phosphorus")) @ weights + rng.choice(residuals, len(rows))

    earned, recommended = over_seeds(server, design, answer)
    everywhere = profit(*np.mgrid[0:321:10, 0:321:10].reshape(2, -1).astype(float))
    achieved = profit(*recommended)
    original = profit(nitrogen, phosphorus).mean()
    yield f"Heady: the original plots earn ${original:.1f} an acre and the best rates ${everywhere.max():.1f}."
    yield f"  Plots earned ${np.mean(earned):.1f} on average."
    yield f"  The recommendation earns ${achieved.mean():.1f} on average and ${achieved.min():.1f} at worst."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch, Server(scratch) as server:
        for replay in (thornton, heady):
            print(*replay(server, folder), sep="\n")


if __name__ == "__main__":
    main()
