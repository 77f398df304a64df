"""Calibration cases with a roster or a guardrail. A scenario's size counts clusters where there are any."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments_app.engine import Design, Experiment
from experiments_app.engine.sheet import Sheet

from .calibration_cases import FEW_FACTORS, Case, Study
from .landscapes import Scenario

CLUSTER_SIZE, SIZE_SPREAD = 20, 0.7  # the median, and the sd of the log: nine in ten have from 6 to 63 members
SIZE_MATTERS = 0.2  # the treatments' effect is this much greater in a cluster one sd larger
GUARD_NOISE = 0.3  # the guarded outcome is the first factor plus this much noise
GUARD_LIMIT = 0.8  # of the first factor's best value, so that the guardrail rules out the peak


@dataclass(frozen=True)
class FieldCase(Case):
    """Sds are multiples of the scenario's noise."""

    correlation: float | None = None  # of the noise within a cluster; None without clusters
    strata: int = 0
    block: int = 0  # units in each stratum, in place of a number of strata
    stratum_sd: float = 1
    covariate: bool = False  # explains half of the noise's variance
    blank_covariates: float = 0
    unit_sd: float = 0  # if not 0, every batch uses the same units
    cap: int | None = None
    guardrail: bool = False

    def study(self, number: int) -> "FieldStudy":
        return FieldStudy(self, number)


class FieldStudy(Study):
    case: FieldCase

    def _start(self, document: dict[str, Any]) -> Experiment:
        case = self.case
        if case.cap:
            document["menu"] = {"most": case.cap}
        if case.guardrail:
            document["outcomes"].append({"name": "harm"})
            document["guardrail"] = f"harm <= {self._limit}"
            return Experiment(Design.from_dict(document))
        columns = self._roster()
        layout: dict[str, Any] = {role: role for role in ("id", "stratum", "cluster") if role in columns}
        layout |= {"covariates": ["baseline"] * case.covariate, "reusable": bool(case.unit_sd)}
        return Experiment(Design.from_dict(document | {"roster": layout}), roster=columns)

    def _roster(self) -> dict[str, Any]:
        """The roster's columns. Also sets what each unit brings to its outcome."""
        case, rng, sizes = self.case, self._rng, self.scenario.sizes
        count = max(sizes) if case.unit_sd else sum(sizes)
        size, owner, columns = np.zeros(count), np.arange(count), {}
        if case.correlation is not None:
            size = _centred(rng, count)
            owner = np.repeat(owner, np.ceil(CLUSTER_SIZE * np.exp(SIZE_SPREAD * size)).astype(int))
            columns["cluster"] = owner
        own = np.sqrt(case.correlation or 0) * rng.standard_normal(count) + case.unit_sd * _centred(rng, count)
        if strata := case.strata or (case.block and count // case.block):
            stratum = np.arange(count) % strata
            own, columns["stratum"] = own + case.stratum_sd * _centred(rng, strata)[stratum], stratum[owner]
        self._own, self._response = own[owner], 1 + SIZE_MATTERS * size[owner]
        self._fresh = np.sqrt(1 - (case.correlation or 0) - case.covariate / 2)
        if case.covariate:
            baseline = _centred(rng, len(owner))
            self._own += baseline / np.sqrt(2)
            columns["baseline"] = np.where(rng.random(len(owner)) < case.blank_covariates, np.nan, baseline)
        return columns | {"id": np.arange(len(owner))}

    def _outcomes(self, sheet: Sheet, means: np.ndarray) -> dict[str, np.ndarray]:
        noise = self._rng.standard_normal(len(sheet))
        if self.case.guardrail:
            return super()._outcomes(sheet, means) | {"harm": sheet["x0"] + GUARD_NOISE * noise}
        middle = (self.case.worst + self.case.best) / 2
        means = middle + (means - middle) * self._response[sheet.unit]
        return {"y": means + self.scenario.noise * (self._own[sheet.unit] + self._fresh * noise)}

    @property
    def _limit(self) -> float:
        return round(max(GUARD_LIMIT * float(self.landscape.optimum[0]), 0.15), 3)

    def breaks_guardrail(self, treatments: np.ndarray) -> np.ndarray:
        return self.case.guardrail & (treatments[:, 0] > self._limit)


def _centred(rng: np.random.Generator, count: int) -> np.ndarray:
    values = rng.standard_normal(count)
    return values - values.mean()


def _clustered(*scenarios: Scenario) -> FieldCase:
    return FieldCase(FEW_FACTORS, scenarios, control=0.3, missing=0.15, correlation=0.2, strata=4, cap=6)


PEOPLE = (Scenario(600, 3, 0.7), Scenario(96, 2, 0.25))
FIELD_CASES: dict[str, Case] = {
    "120 clusters, strata, a cap of 6 and a control": _clustered(Scenario(120, 3, 0.5), Scenario(120, 4, 1.2)),
    "24 clusters, strata, a cap of 6 and a control": _clustered(Scenario(24, 2, 0.3), Scenario(24, 3, 0.8)),
    "A covariate, blank for 10%": FieldCase(FEW_FACTORS, PEOPLE, control=0.3, covariate=True, blank_covariates=0.1),
    "Blocks of 4 that matter": FieldCase(FEW_FACTORS, PEOPLE, control=0.3, block=4, stratum_sd=2),
    "Blocks of 2 that do not": FieldCase(FEW_FACTORS, PEOPLE, control=0.3, block=2, stratum_sd=0),
    "Reusable units": FieldCase(FEW_FACTORS, (Scenario(600, 3, 0.5), Scenario(96, 4, 0.2)), control=0.3, unit_sd=2),
    "A guardrail that rules out the peak": FieldCase(FEW_FACTORS, PEOPLE, guardrail=True),
}
FIELD_FLAT_TOO = tuple(name for name in FIELD_CASES if "guardrail" not in name)
