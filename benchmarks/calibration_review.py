"""Counts how often a clean batch is held for review, and how often a faulty one is caught.

python -m benchmarks.calibration_review [--studies N]
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.review import concerns
from experiments_app.engine.sheet import CONTROL, History, Played

from .calibration_cases import FEW_FACTORS, TINY, Case, binary, loans, lognormal, sales, student
from .calibration_field import FIELD_CASES
from .landscapes import Scenario

Fault = Callable[[Played, np.ndarray, np.random.Generator], np.ndarray]  # from a batch and its outcome, a spoilt one

STUDIES = 100
SIZES = (Scenario(120, 3, 0.3), Scenario(600, 3, 0.1), Scenario(6000, 3, 0.7))
USUAL = Case(FEW_FACTORS, SIZES, control=0.3, missing=0.15)


def seasons(means: np.ndarray, _: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """A whole batch's yields are halved, doubled or something between."""
    return 2 ** rng.uniform(-1, 1) * (means + noise * rng.standard_normal(len(means)))


CLEAN: dict[str, Case] = {
    "Normal": USUAL,
    "Normal, far from 0": replace(USUAL, worst=5, best=6),
    "Binary, 2%": replace(USUAL, draw=binary, worst=0.008, best=0.028),
    "Binary, 50%": replace(USUAL, draw=binary, worst=0.35, best=0.6),
    "Revenue, 95% zeros": replace(USUAL, draw=loans, worst=30, best=75),
    "Revenue at a price": replace(USUAL, draw=sales, worst=0.2, best=0.8),
    "Lognormal": replace(USUAL, draw=lognormal, worst=1, best=2.5),
    "Student's t, 3 degrees": replace(USUAL, draw=student),
    "A shift per batch": replace(USUAL, drift=1),
    "A season halves or doubles": replace(USUAL, draw=seasons, worst=2, best=3),
    "Narrowing takes the mean to 0": replace(USUAL, scenarios=(Scenario(300, 4, 0.02),), worst=-1, best=0),
    "No noise": Case(FEW_FACTORS, (Scenario(300, 4, 0),)),
    "No noise, and a peak of 0": Case(FEW_FACTORS, (Scenario(300, 4, 0),), worst=-1, best=0),
    "Batches of 5 to 20": replace(USUAL, scenarios=TINY),
    **{name.split(",")[0]: case for name, case in FIELD_CASES.items() if "clusters" in name},
}
FAULTY = ("Normal, far from 0", "Revenue, 95% zeros", "Lognormal", "120 clusters")


def _one_value(change: Callable[[float], float]) -> Fault:
    def fault(_: Played, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        row = (rng.random(len(values)) + (np.abs(values) > 0)).argmax()
        return np.where(np.arange(len(values)) == row, change(values[row]), values)

    return fault


def _lost(share: float, among: Callable[[Played], np.ndarray]) -> Fault:
    return lambda played, values, rng: np.where(among(played) & (rng.random(len(values)) < share), np.nan, values)


FAULTS: dict[str, tuple[str, Fault]] = {
    "One value × 10": ("wild", _one_value(lambda value: 10 * value)),
    "One value × 1,000": ("wild", _one_value(lambda value: 1000 * value)),
    "One 999999": ("wild", _one_value(lambda _: 999_999)),
    "All × 100": ("scale", lambda _, values, __: values * 100),
    "All ÷ 100": ("scale", lambda _, values, __: values / 100),
    "All × 10": ("scale", lambda _, values, __: values * 10),
    "30% more of the control lost": ("response", _lost(0.3, lambda played: played.sheet.arm == CONTROL)),
    "30% more of low values lost": (
        "response",
        _lost(0.3, lambda played: played.sheet["x0"] < np.median(played.sheet["x0"])),
    ),
}


@cache
def _finished(case: Case, number: int) -> tuple[Design, History]:
    study = case.study(number)
    list(study.batches())
    return study.experiment.design, study.experiment.history


def _histories(case: Case, studies: int) -> Iterator[tuple[Design, History]]:
    """Each study as it stood at the close of each of its batches."""
    for number in range(studies):
        design, history = _finished(case, number)
        for after in range(1, len(history.batches) + 1):
            yield design, replace(history, batches=history.batches[:after])


def held(case: Case, studies: int) -> list[bool]:
    return [bool(concerns(design, history)) for design, history in _histories(case, studies)]


def caught(case: Case, studies: int, kind: str, fault: Fault) -> list[bool]:
    """For every batch but the first, which has none to be compared with."""
    rng, found = np.random.default_rng(0), []
    for design, history in _histories(case, studies):
        *earlier, last = history.batches
        if earlier:
            spoilt = Played(last.sheet, {"y": fault(last, last.outcomes["y"], rng)})
            kinds = [concern["kind"] for concern in concerns(design, replace(history, batches=(*earlier, spoilt)))]
            found.append(kind in kinds)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Count how often batches are held for review.")
    parser.add_argument("--studies", type=int, default=STUDIES, help="of each case")
    studies = parser.parse_args().studies
    print("| Clean case | Batches | Held |\n|---|---|---|")
    for name, case in CLEAN.items():
        batches = held(case, studies)
        print(f"| {name} | {len(batches)} | {np.mean(batches):.1%} |", flush=True)
    print(f"\n| Fault caught | {' | '.join(FAULTY)} |\n|{'---|' * (len(FAULTY) + 1)}")
    for name, (kind, fault) in FAULTS.items():
        rates = (f"{np.mean(caught(CLEAN[case], studies, kind, fault)):.0%}" for case in FAULTY)
        print(f"| {name} | {' | '.join(rates)} |", flush=True)


if __name__ == "__main__":
    main()
