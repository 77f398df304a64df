"""The kinds of study on which the report's claims are checked, each with a truth that is known.

Every factor runs from 0 to 1. A level is a landscape's height: 0 at the worst treatment and 1 at the best.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from scipy.stats import qmc

from experiments_app.engine import Design, Experiment
from experiments_app.engine.sheet import CONTROL, Sheet

from .landscapes import FAMILIES, FIELD_FAMILIES, SCENARIOS, Landscape, Scenario

# From the rows' means, their first factor and the scenario's noise, to their outcomes.
Draw = Callable[[np.ndarray, np.ndarray, float, np.random.Generator], np.ndarray]

LOAN_SPREAD = 0.65  # sd of the log of a loan's size in Karlan and Zinman's (2008) credit offers, of which 5% were taken
LOAN = 1160  # the mean size of those loans
SCALE_SWING, PEAK_SWING = 0.4, 0.08  # sds, between batches, of the log of a curve's scale and of where its peak lies


def normal(means: np.ndarray, _: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    return means + noise * rng.standard_normal(len(means))


def student(means: np.ndarray, _: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    return means + noise * rng.standard_t(3, len(means)) / np.sqrt(3)


def lognormal(means: np.ndarray, _: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """Skewed like incomes, with a kurtosis above 500, and with a spread that grows with the mean."""
    return means * rng.lognormal(-(1.2**2) / 2, 1.2, len(means))


def binary(means: np.ndarray, _: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    return (rng.random(len(means)) < means).astype(float)


def loans(means: np.ndarray, first: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    sizes = LOAN * rng.lognormal(-(LOAN_SPREAD**2) / 2, LOAN_SPREAD, len(means))
    return sizes * binary(means / LOAN, first, noise, rng)


def sales(means: np.ndarray, first: np.ndarray, noise: float, rng: np.random.Generator) -> np.ndarray:
    """The first factor sets a price from 1 to 10, and as many buy as give the mean revenue."""
    price = 1 + 9 * first
    return price * binary(means / price, first, noise, rng)


SHAPES = FAMILIES | FIELD_FAMILIES
FEW_FACTORS = tuple(name for name, family in SHAPES.items() if family.d <= 2)
SURVEYS = (Scenario(3000, 5, 0), Scenario(20_000, 4, 0))  # for outcomes that bring their own noise
TINY = (Scenario(10, 2, 0.3), Scenario(24, 3, 0.3), Scenario(60, 3, 0.5))


@dataclass(frozen=True)
class Case:
    families: tuple[str, ...] = FEW_FACTORS
    scenarios: tuple[Scenario, ...] = tuple(SCENARIOS.values())
    draw: Draw = normal
    worst: float = 0  # the mean outcome at level 0
    best: float = 1  # and at level 1
    control: float | None = None  # its level
    drift: float = 0  # sd of a shift that a whole batch shares
    missing: float = 0
    swings: bool = False  # the curve's scale and peak vary by batch
    stops_early: bool = False  # at the first favourable report

    @property
    def flat(self) -> bool:
        return self.worst == self.best

    def scenario(self, number: int) -> Scenario:
        return self.scenarios[sum(divmod(number, len(self.families))) % len(self.scenarios)]

    def study(self, number: int) -> "Study":
        return Study(self, number)

    def flattened(self) -> Self:
        middle = (self.worst + self.best) / 2
        return replace(self, worst=middle, best=middle)


@cache
def _landscape(family: str, seed: int) -> Landscape:
    return Landscape(SHAPES[family], seed)


class Study:
    """A case's study of this number. Numbers run through the families, then the scenarios, then the seeds."""

    def __init__(self, case: Case, number: int) -> None:
        rest, family = divmod(number, len(case.families))
        self.case, self.scenario = case, case.scenario(number)
        self.landscape = _landscape(case.families[family], rest // len(case.scenarios))
        self._rng = np.random.default_rng([number, 3])
        swing = case.swings * self._rng.standard_normal((self.scenario.batches, 1 + self.landscape.d))
        self._scales, self._slides = np.exp(SCALE_SWING * swing[:, 0]), PEAK_SWING * swing[:, 1:]
        self._shifts = case.drift * self._rng.standard_normal(self.scenario.batches)
        self.experiment = self._start(self._document(number))

    def _start(self, document: dict[str, Any]) -> Experiment:
        return Experiment(Design.from_dict(document))

    def _document(self, seed: int) -> dict[str, Any]:
        names = [f"x{k}" for k in range(self.landscape.d)]
        document = {
            "factors": [{"name": name, "low": 0, "high": 1} for name in names],
            "outcomes": [{"name": "y", "kind": "binary" if self.case.draw is binary else "number"}],
            "batches": self.scenario.sizes,
            "seed": seed,
        }
        control = {} if self.case.control is None else {"control": {"treatment": dict.fromkeys(names, -0.1)}}
        return document | control

    def batches(self) -> Iterator[None]:
        """Run the study, pausing after each batch."""
        for batch in range(self.scenario.batches):
            sheet = self.experiment.ask()
            levels = self._level(sheet.treatments, batch)
            levels[sheet.arm == CONTROL] = self.case.control
            outcomes = self._outcomes(sheet, self._mean(levels) + self._shifts[batch])
            missing = self._rng.random(len(sheet)) < self.case.missing
            self.experiment.tell({name: np.where(missing, np.nan, values) for name, values in outcomes.items()})
            yield

    def _outcomes(self, sheet: Sheet, means: np.ndarray) -> dict[str, np.ndarray]:
        return {"y": self.case.draw(means, sheet["x0"].clip(0), self.scenario.noise, self._rng)}

    def breaks_guardrail(self, treatments: np.ndarray) -> np.ndarray:
        return np.zeros(len(treatments), dtype=bool)

    def _level(self, points: np.ndarray, batch: int) -> np.ndarray:
        return self._scales[batch] * self.landscape(points + self._slides[batch])

    def _mean(self, levels: np.ndarray) -> np.ndarray:
        return self.case.worst + (self.case.best - self.case.worst) * levels

    def truth(self, points: np.ndarray) -> np.ndarray:
        """The mean outcome of these treatments, averaged over the batches run."""
        run = len(self.experiment.history.batches)
        levels = np.mean([self._level(points, batch) for batch in range(run if self.case.swings else 1)], axis=0)
        return self._mean(levels) + self._shifts[:run].mean()

    @cached_property
    def _everywhere(self) -> np.ndarray:
        return qmc.Sobol(self.landscape.d, seed=1).random_base2(13)

    def average(self) -> float:
        return float(self.truth(self._everywhere).mean())

    def control(self) -> float:
        run = len(self.experiment.history.batches)
        return float(self._mean(np.array(self.case.control)) + self._shifts[:run].mean())

    def optimum(self) -> np.ndarray:
        """The best treatment, which may be the control."""
        moved = self.case.swings or self.breaks_guardrail(self.landscape.optimum[None])[0]
        candidates = np.vstack([self.landscape.optimum, *([self._everywhere] if moved else [])])
        candidates = candidates[~self.breaks_guardrail(candidates)]
        heights, control = self.truth(candidates), self.experiment.design.control_treatment
        return control if control is not None and self.control() > heights.max() else candidates[heights.argmax()]


BENCHMARK = Case(tuple(FAMILIES))
STRESSES = {
    "Other shapes": Case(tuple(name for name, family in FIELD_FAMILIES.items() if family.d < 5)),
    "5 and 6 factors": Case(("five", "six")),
    "Control well below the best": Case(control=0.3),
    "Control just below the best": Case(control=0.95),
    "Control above the best": Case(control=1.1),
    "Binary, 2%": Case(FEW_FACTORS, SURVEYS, binary, 0.008, 0.028),
    "Binary, 2%, with a control": Case(FEW_FACTORS, SURVEYS, binary, 0.008, 0.028, control=0.3),
    "Binary, 50%": Case(FEW_FACTORS, SURVEYS, binary, 0.35, 0.6),
    "Revenue, 95% zeros": Case(FEW_FACTORS, SURVEYS, loans, 30, 75),
    "Revenue, 95% zeros, with a control": Case(FEW_FACTORS, SURVEYS, loans, 30, 75, control=0.3),
    "Revenue at a price": Case(FEW_FACTORS, (Scenario(600, 3, 0), SURVEYS[0]), sales, 0.2, 0.8),
    "Heavy tails: Student's t, 3 degrees": Case(draw=student),
    "Heavy tails: lognormal": Case(FEW_FACTORS, (Scenario(240, 3, 0), SURVEYS[0]), lognormal, 1, 2.5),
    "A shift per batch": replace(BENCHMARK, drift=1),
    "30% missing": Case(missing=0.3),
    "10 to 60 participants": Case(FEW_FACTORS, TINY),
    "10 to 60 participants, with a control": Case(FEW_FACTORS, TINY, control=0.3),
    "One batch": Case(scenarios=(Scenario(1000, 1, 0.7), Scenario(100, 1, 0.2))),
    "100,000 participants": Case(scenarios=(Scenario(100_000, 4, 0.5),)),
    "Scale and peak vary by batch": Case(swings=True),
    "Stopping at the first favourable report": Case(stops_early=True),
    "Stopping early, with a control": Case(control=0.3, stops_early=True),
}
# Cases that are also run on a flat surface, where the control, if there is one, equals every treatment.
FLAT_TOO = (
    "Control well below the best",
    "Binary, 2%, with a control",
    "Binary, 50%",
    "Revenue, 95% zeros, with a control",
    "Revenue at a price",
    "Heavy tails: Student's t, 3 degrees",
    "Heavy tails: lognormal",
    "A shift per batch",
    "30% missing",
    "10 to 60 participants, with a control",
    "Stopping at the first favourable report",
    "Stopping early, with a control",
)
