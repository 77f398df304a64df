"""What the report says of confirmation batches, guardrails, constraints and the conduct of a study."""

import json

import numpy as np
import pytest
from scipy import stats

from experiments_app.engine.fitting.guardrail import fit_guardrail
from experiments_app.engine.geometry.space import Space
from experiments_app.engine.inference.confirmation import confirmation
from experiments_app.engine.report import empty_report
from experiments_app.engine.sheet import History, Pilot

from .histories import CONTROL, appraised, batch, designed, roster
from .studies import X, Z, inside

EVEN = np.tile(np.linspace(0, 1, 21), 30)
NOISE, OTHER_NOISE = np.random.default_rng(0).standard_normal((2, len(EVEN)))
RISING = batch(EVEN, y=EVEN + 0.1 * NOISE, harm=EVEN + 0.1 * OTHER_NOISE)


def guarded(guardrail, **changes):
    return designed(outcomes=[{"name": "y"}, {"name": "harm"}], guardrail=guardrail, **changes)


def confirmed(treated, y, units=None, **changes):
    design = designed(control=CONTROL, confirmation=10, **changes)
    played = batch(np.where(treated, 0.5, -1), np.arange(len(y)), "confirmation", y=y)
    return confirmation(design, Space.of(design), History((played,), roster=units))


def test_a_simple_study_has_none_of_the_further_findings():
    report = appraised(designed(), [0.5], batch(EVEN, y=-((EVEN - 0.5) ** 2) + 0.1 * NOISE)).report
    assert report.keys() == empty_report().keys()
    further = ("confirmation", "guardrail", "compliance", "at_edge", "clusters", "assumptions")
    assert [report[key] for key in further] == [None] * 6


@pytest.mark.parametrize("goal", ["maximise", "minimise"])
def test_a_confirmation_is_welchs_interval(goal):
    treated = np.arange(30) < 12
    y = np.where(treated, 2 + 3 * NOISE[:30], NOISE[:30])
    found = confirmed(treated, y if goal == "maximise" else -y, objective={"goal": goal})
    assert found["treatment"] == {"x": 0.5}
    expected = stats.ttest_ind(y[treated], y[~treated], equal_var=False).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(expected)


def test_a_confirmation_in_pairs_is_the_paired_interval():
    treated, pair = np.arange(30) % 2 == 0, np.arange(30) // 2
    y = treated + 10 * pair + NOISE[:30]
    found = confirmed(treated, y, roster(30, pair), roster={"id": "plot", "stratum": "pair"})
    assert (found["low"], found["high"]) == pytest.approx(
        stats.ttest_rel(y[treated], y[~treated]).confidence_interval()
    )


def test_a_confirmation_counts_clusters():
    village = np.repeat(np.arange(8), np.arange(1, 9))
    y = NOISE[village] + OTHER_NOISE[: len(village)]
    found = confirmed(village < 4, y, roster(len(y), cluster=village), roster={"id": "home", "cluster": "village"})
    means = [y[village == k].mean() for k in range(8)]
    expected = stats.ttest_ind(means[:4], means[4:], equal_var=False).confidence_interval()
    assert (found["low"], found["high"]) == pytest.approx(expected)


def test_a_confirmation_covers_when_non_response_unbalances_strong_strata():
    rng, covered = np.random.default_rng(1), []
    treated, stratum = np.arange(48) % 2 == 0, np.arange(48) // 4
    for _ in range(200):
        y = np.where(rng.random(48) < 0.25, np.nan, treated + rng.normal(0, 3, 12)[stratum] + rng.standard_normal(48))
        found = confirmed(treated, y, roster(48, stratum), roster={"id": "plot", "stratum": "block"})
        covered.append(found["low"] <= 1 <= found["high"])
    assert np.mean(covered) >= 0.92


def test_a_confirmation_in_which_nobody_said_yes_is_not_certain():
    found = confirmed(np.arange(100) < 50, np.zeros(100), outcomes=[{"name": "y", "kind": "binary"}])
    assert found["low"] < -0.04 < 0.04 < found["high"]
    assert confirmed(np.arange(4) < 1, np.arange(4)) is None


@pytest.mark.parametrize(("guardrail", "margins"), [("harm <= 0.5", [0.3, -0.4]), ("2 * harm >= 1", [-0.6, 0.8])])
def test_a_guardrails_margin_is_positive_where_it_is_met(guardrail, margins):
    design, rng, points = guarded(guardrail), np.random.default_rng(0), np.array([[0.2], [0.9]])
    fit = fit_guardrail(design, Space.of(design), History((RISING,)), rng)
    (mean, sd), draws = fit.margin(points), fit.draws(points, 2000, rng)
    assert mean == pytest.approx(margins, abs=0.05)
    assert draws.mean(0) == pytest.approx(mean, abs=0.005)
    assert draws.std(0) == pytest.approx(sd, rel=0.1)
    assert fit.control_margin() is None


def test_the_region_holds_the_best_treatment_that_meets_the_guardrail():
    report = appraised(guarded("harm <= 0.5"), [0.45], RISING).report
    assert (report["guardrail"]["shown"], report["guardrail"]["any"]) == (True, True)
    assert report["guardrail"]["low"] < 0.45 < report["guardrail"]["high"] < 0.5
    low, high = report["region_bounds"]["x"]
    assert 0.3 < low < 0.5 < high < 0.7


def test_the_report_says_when_no_treatment_meets_the_guardrail():
    report = appraised(guarded("harm <= -0.5"), [0.0], RISING).report
    assert (report["guardrail"]["shown"], report["guardrail"]["any"]) == (False, False)


@pytest.mark.parametrize(("harm", "listed"), [(0, True), (1, False)])
def test_a_better_control_is_in_the_region_only_if_it_may_meet_the_guardrail(harm, listed):
    x = np.where(np.arange(len(EVEN)) < 63, -1, EVEN)
    played = batch(x, y=np.where(x < 0, 2, x) + 0.1 * NOISE, harm=np.where(x < 0, harm, x) + 0.1 * OTHER_NOISE)
    assert appraised(guarded("harm <= 0.5", control=CONTROL), [0.45], played).report["control_in_region"] is listed


def test_forbidden_treatments_are_left_out_of_the_average_the_region_and_the_picture():
    appraisal = appraised(designed(constraints=["x <= 0.49"]), [0.49], RISING)
    assert appraisal.report["gain"]["estimate"] == pytest.approx(0.49 / 2, abs=0.03)
    assert appraisal.report["region_bounds"]["x"][1] <= 0.5
    (curve,) = json.loads(json.dumps(appraisal.picture, allow_nan=False))["slices"]
    assert [mean is None for mean in curve["mean"]] == [x > 0.49 for x in curve["x"]]


def test_a_map_has_no_estimate_where_treatments_are_forbidden():
    points = np.random.default_rng(0).random((100, 2)) / 2
    design = designed(factors=[X, Z], constraints=["x + z <= 1.01"])
    appraisal = appraised(design, [0.5, 0.5], batch(points, y=points.sum(1) + 0.1 * NOISE[:100]))
    grid = appraisal.picture["map"]
    assert np.array_equal(np.isnan(np.array(grid["sd"], float)), np.add.outer(grid["y"], grid["x"]) > 1.01)
    assert not any(inside(cube, {"x": 0.7, "z": 0.7}) for cube in appraisal.report["region"])


@pytest.mark.parametrize(
    ("y", "leader", "edge"),
    [
        (EVEN, 1.0, {"x": "high"}),
        (-EVEN, 0.0, {"x": "low"}),
        (-8 * (EVEN - 0.87) ** 2, 0.87, None),
        (0 * EVEN, 1.0, None),
    ],
)
def test_an_edge_is_named_only_if_the_results_are_still_climbing_there(y, leader, edge):
    assert appraised(designed(), [leader], batch(EVEN, y=y + 0.1 * NOISE)).report["at_edge"] == edge


def test_compliance_counts_the_rows_whose_delivery_was_recorded():
    delivered = np.r_[np.full(30, np.nan), EVEN[30:90] + 0.05, EVEN[90:] + 1e-12]
    played = batch(EVEN, y=RISING.outcomes["y"], delivered_x=delivered)
    report = appraised(designed(record_delivered=True), [1.0], played).report
    assert report["compliance"] == {"recorded": 600, "differing": 60, "share": 0.1}
    assert report["gain"] == appraised(designed(), [1.0], RISING).report["gain"]


def test_a_pilot_is_named_and_changes_no_claim():
    plain = appraised(designed(), [1.0], RISING).report
    report = appraised(designed(), [1.0], RISING, pilot=Pilot(EVEN[:, None], {"y": -100 * EVEN})).report
    assert "pilot" in report["assumptions"][0]
    assert report | {"assumptions": None} == plain


def test_each_assumption_is_stated():
    design = designed(roster={"id": "plot", "reusable": True}, outcomes=[{"name": "y", "winsorise": {"high": 5000}}])
    played = batch(EVEN, np.arange(630), y=np.where(np.arange(630) < 5, np.nan, NOISE))
    reuse, missing, winsorised = appraised(design, [0.5], played, roster=roster(630)).report["assumptions"]
    assert "no carry-over" in reuse
    assert "no result for 5 of 630 rows" in missing
    assert "values above 5,000 count as 5,000" in winsorised
