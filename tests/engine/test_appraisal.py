"""What single reports and pictures say. How often they are right is tested in tests/calibration."""

import numpy as np
import pytest

from experiments_app.engine.narrowing import appraise
from tests.engine.studies import X, Z, hill, run

CONTROL = {"treatment": {"x": -1}, "share": 0.5}


def curve_of(experiment):
    picture = appraise(experiment.design, experiment.history, experiment.decision).picture
    return {key: np.array(line) for key, line in picture["slices"][0].items()}


def turns(line):
    slopes = np.sign(np.diff(line))
    return np.count_nonzero(np.diff(slopes[slopes != 0]))


@pytest.mark.parametrize("seed", range(4))
def test_the_drawn_curve_has_one_peak_at_the_recommendation(seed):
    experiment = run(hill(noise=0.5), seed=seed)
    curve = curve_of(experiment)
    assert turns(curve["mean"]) == 1
    assert curve["x"][curve["mean"].argmax()] == pytest.approx(experiment.best()["x"], abs=0.03)


def test_the_band_does_not_pinch_at_each_of_the_sixteen_treatments():
    curve = curve_of(run(hill(noise=0.05), batches=[800]))
    assert np.abs(np.diff(np.log(curve["high"] - curve["low"]), 2)).max() < 0.03


def test_one_factor_that_matters_is_noticed_among_five_that_do_not():
    factors = [X, *(Z | {"name": f"z{k}"} for k in range(5))]
    assert run(hill(noise=1.5), factors=factors, batches=[256]).report()["conclusive"]


def test_equal_treatments_that_beat_the_control_claim_no_more_than_a_two_arm_trial_would():
    def respond(sheet, rng):
        return (sheet.arm != "control") + rng.standard_normal(len(sheet))

    experiment = run(respond, control=CONTROL, batches=[2000])
    played, report = experiment.history.batches[0], experiment.report()
    treated, control = (played.outcomes["y"][played.sheet.arm == arm] for arm in ("adaptive", "control"))
    lowest = treated.mean() - control.mean() - 1.96 * np.sqrt(2 / 1000)
    assert (report["conclusive"], report["control_in_region"]) == (False, False)
    assert lowest - 0.15 < report["gain"]["low"] < lowest + 0.005


def test_few_results_get_students_interval():
    def respond(sheet, rng):
        values = np.zeros(len(sheet))
        for level in (0, 1):
            values[sheet["x"] == level] = 100 * level + np.array([-1, 0, 1])
        return values

    expected = run(respond, factors=[{"name": "x", "values": [0, 1]}], batches=[6]).report()["expected"]
    assert expected["high"] - expected["estimate"] > 2.776 / np.sqrt(3)  # t with 4 degrees of freedom, and an sd of 1
