"""Counts how often the full report's further intervals and bands are right, and how often it flags the batches.

    python -m benchmarks.calibration_details [--studies N] [--only TEXT]

docs/calibration.md explains the columns.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from experiments_app.engine import Experiment
from experiments_app.engine.fitting.rows import results_of
from experiments_app.engine.geometry.partition import corners, filling
from experiments_app.engine.narrowing import appraise
from experiments_app.engine.sheet import CONTROL, Sheet

from .calibration_cases import STRESSES, Case, Study
from .calibration_field import FIELD_CASES, FieldCase, FieldStudy

STUDIES = 100
TOLERANCE = 0.25  # of the difference between the best and worst treatments
ANCHORS = (0.25, 0.75)  # of every factor's range
SIDE_NOISE = 0.5
CASES: dict[str, Case] = {
    "Normal noise": STRESSES["Control well below the best"],
    "A shift per batch": Case(control=0.3, drift=1),
    "Binary, 2%": STRESSES["Binary, 2%, with a control"],
    "Revenue, 95% zeros": STRESSES["Revenue, 95% zeros, with a control"],
    "120 clusters, strata, 15% missing": FIELD_CASES["120 clusters, strata, a cap of 6 and a control"],
    "100,000 participants": STRESSES["100,000 participants"],
    "Scale and peak vary by batch": STRESSES["Scale and peak vary by batch"],
    "Scale and peak vary, with a control": Case(control=0.3, swings=True),
}
COLUMNS = (
    "Against control",
    "Contrasts",
    "Objective's band",
    "Outcome's band",
    "Batches' bands",
    "Participants' gain",
    "About as good: said",
    "… wrongly",
    "Flagged",
)


def side_effect(points: np.ndarray) -> np.ndarray:
    """The mean of a second outcome, which climbs along the first factor and does not steer the study."""
    return np.tanh(4 * points[:, 0] - 2)


class Detailed(Study):
    """With a tolerance, a second outcome and, where there is a control, two anchors."""

    def _document(self, seed: int) -> dict[str, Any]:
        document = super()._document(seed)
        names = [factor["name"] for factor in document["factors"]]
        document["outcomes"].append({"name": "side"})
        if self.case.control is not None:
            document["anchors"] = [{"treatment": dict.fromkeys(names, x)} for x in ANCHORS]
        return document | {"tolerance": TOLERANCE * (self.case.best - self.case.worst)}

    def _outcomes(self, sheet: Sheet, means: np.ndarray) -> dict[str, np.ndarray]:
        side = side_effect(sheet.treatments) + SIDE_NOISE * self._rng.standard_normal(len(sheet))
        return super()._outcomes(sheet, means) | {"side": side}

    def batch_truth(self, points: np.ndarray, batch: int) -> np.ndarray:
        """The mean outcome in one batch, counted from 0, had it had the average shift."""
        return self._mean(self._level(points, batch)) + self._shifts.mean()


class DetailedField(Detailed, FieldStudy):
    pass


def finished(case: Case, number: int) -> Detailed:
    study = (DetailedField if isinstance(case, FieldCase) else Detailed)(case, number)
    for _ in study.batches():
        pass
    return study


def checks(study: Detailed) -> Iterator[tuple[str, Any]]:
    """A column, and whether one of the report's statements of that kind is true; or the share of a curve's points."""
    experiment: Experiment = study.experiment
    appraisal, details = appraise(experiment.design, experiment.history, experiment.decision), experiment.details()
    assert details
    assert appraisal.picture
    leader = np.array(experiment.decision.state["leader"])

    def bands(column: str, slices: list[dict[str, Any]], truth: Any, *which: int) -> Iterator[tuple[str, float]]:
        for k, curve in enumerate(slices):
            true = truth(np.where(np.arange(len(leader)) == k, np.array(curve["x"])[:, None], leader), *which)
            yield column, np.mean((curve["low"] <= true) & (true <= curve["high"]))

    yield from bands("Objective's band", appraisal.picture["slices"], study.truth)
    yield from bands("Outcome's band", details["outcomes"]["side"]["slices"], side_effect)
    for own in details["batch_curves"]:
        yield from bands("Batches' bands", own["slices"], study.batch_truth, own["batch"] - 1)
    yield from _intervals(study, details)
    yield "Flagged", details["disagreement"]["flag"]
    good = appraisal.report["about_as_good"]
    yield "About as good: said", bool(good)
    yield "… wrongly", bool(good) and _shortfall(study, good["region"]) > (experiment.design.tolerance or 0)


def _intervals(study: Detailed, details: Mapping[str, Any]) -> Iterator[tuple[str, bool]]:
    def holds(found: Mapping[str, float], truth: float) -> bool:
        return bool(found["low"] <= truth <= found["high"])

    sheets = [played.sheet for played in study.experiment.history.batches]
    for row in details["against_control"]:
        menu = sheets[row["batch"] - 1].menu
        mix = np.average(
            study.batch_truth(menu.treatments, row["batch"] - 1), weights=menu.probability * (menu.arm != CONTROL)
        )
        yield "Against control", holds(row, mix - study.control())
    for row in details["contrasts"]:
        points = np.array([[*row[side].values()] for side in ("treatment", "against")])
        first, second = study.truth(points) if row["outcome"] == "y" else side_effect(points)
        if row["outcome"] == "y" and row["against_is_control"]:
            second = study.control()
        yield "Contrasts", holds(row, first - second)
    leads = [(study.truth(sheet.treatments) - study.average()) * (sheet.arm != CONTROL) for sheet in sheets]
    roster = study.experiment.history.roster  # a cluster counts once
    gained = np.concatenate([results_of(sheet, lead, roster).value for sheet, lead in zip(sheets, leads, strict=True)])
    yield "Participants' gain", holds(details["participants_gain"], gained.mean())


def _shortfall(study: Detailed, region: list[dict[str, list[float]]]) -> float:
    """How far the worst treatment in these boxes is below the best."""
    d = study.landscape.d
    fractions = np.vstack([corners(d), filling(32, d)])
    boxes = np.array([[*box.values()] for box in region])
    points = boxes[:, None, :, 0] + fractions * np.diff(boxes)[:, None, :, 0]
    return float(study.truth(study.optimum()[None])[0] - study.truth(points.reshape(-1, d)).min())


def rates(case: Case, numbers: Iterable[int]) -> dict[str, float]:
    found = defaultdict(list)
    for number in numbers:
        for column, value in checks(finished(case, number)):
            found[column].append(value)
    return {column: float(np.mean(values)) for column, values in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Count how often the full report's further statements are right.")
    parser.add_argument("--studies", type=int, default=STUDIES, help="of each case")
    parser.add_argument("--only", default="", help="run only the cases whose names contain this text")
    options = parser.parse_args()
    print(f"| Case | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for name, case in CASES.items():
        if options.only.lower() in name.lower():
            found = rates(case, range(options.studies))
            figures = [f"{found[column]:.1%}" if column in found else "" for column in COLUMNS]
            print(f"| {name} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
