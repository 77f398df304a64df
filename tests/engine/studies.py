"""Small designs, and a loop that runs them against a known truth."""

import numpy as np
import pytest

from experiments_app.engine import Design, Experiment

X = {"name": "x", "low": 0, "high": 1}
Z = {"name": "z", "low": 0, "high": 1}


def document(**changes):
    whole = {"factors": [X], "outcomes": [{"name": "y"}], "batches": [200, 200, 200], "seed": 1} | changes
    return {key: value for key, value in whole.items() if value is not None}


def classic(participants, **rule):
    return {"rule": {"name": "classic", **rule}, "participants": participants, "batches": None}


def start(**changes):
    return Experiment(Design.from_dict(document(**changes)))


def run(respond, **changes):
    """Finish a study in which y is respond(sheet, rng)."""
    experiment = start(**changes)
    rng = np.random.default_rng([experiment.design.seed, 99])
    while not experiment.finished:
        experiment.tell({"y": respond(experiment.ask(), rng)})
    return experiment


def hill(peak=0.3, noise=0.1):
    return lambda sheet, rng: -4 * (sheet["x"] - peak) ** 2 + noise * rng.standard_normal(len(sheet))


def sheets(experiment):
    return [played.sheet.treatments.tolist() for played in experiment.history.batches]


def inside(bounds, treatment):
    return all(low <= treatment[name] <= high for name, (low, high) in bounds.items())


def assert_partition(cubes):
    start, stop = np.array([cube.start for cube in cubes]), np.array([cube.stop for cube in cubes])
    assert ((start[:, None] < stop) & (start < stop[:, None])).all(2).sum() == len(cubes)  # each meets itself alone
    assert sum(cube.share for cube in cubes) == pytest.approx(1)
