"""What every narrowing rule must do."""

import json

import numpy as np
import pytest

from experiments_app.engine.decision import Decision
from experiments_app.engine.narrowing import appraise, decide, draw_sheet
from experiments_app.engine.report import empty_report
from experiments_app.engine.sheet import History
from tests.engine.studies import X, Z, classic, hill, inside, run, sheets, start

CONTROL = {"treatment": {"x": -1}, "share": 0.2}


@pytest.fixture(params=[{}, classic(600, noise=0.05, lipschitz=1)], ids=["pooled", "classic"])
def rule(request):
    return request.param


def test_the_peak_is_found_with_every_participant_used(rule):
    experiment = run(hill(), **rule)
    report = experiment.report()
    assert experiment.best()["x"] == pytest.approx(0.3, abs=0.07)
    assert report["gain"]["low"] < 4 * (1 / 12 + 0.2**2) < report["gain"]["high"]
    assert any(inside(cube, {"x": 0.3}) for cube in report["region"])
    assert (report["conclusive"], report["participants"], report["baseline"]) == (True, 600, "average")
    assert report.keys() == empty_report().keys()


def test_minimising_mirrors_maximising(rule):
    up = run(hill(), **rule)
    down = run(lambda sheet, rng: -hill()(sheet, rng), objective={"goal": "minimise"}, **rule)
    assert sheets(down) == sheets(up)
    assert down.report()["gain"] == pytest.approx(up.report()["gain"])
    assert down.report()["expected"]["low"] == pytest.approx(-up.report()["expected"]["high"])


def test_the_seed_decides_the_sheets(rule):
    assert sheets(run(hill(), **rule)) == sheets(run(hill(), **rule)) != sheets(run(hill(), seed=2, **rule))


def test_a_stored_decision_leads_to_the_same_sheet_and_the_same_next_decision(rule):
    experiment = run(hill(), factors=[X, Z], **rule)
    design, batches = experiment.design, experiment.history.batches
    decision = decide(design, History(), 0)
    for after, played in enumerate(batches, 1):
        stored = Decision.from_dict(json.loads(json.dumps(decision.to_dict(), allow_nan=False)))
        assert np.array_equal(draw_sheet(design, stored, History()).treatments, played.sheet.treatments)
        decision = decide(design, History(batches[:after], stored), after)
    assert decision == experiment.decision


@pytest.mark.parametrize(("level", "wins"), [(1.0, True), (-50.0, False)])
def test_the_control_has_a_level_of_its_own(rule, level, wins):
    def respond(sheet, rng):
        return np.where(sheet.arm == "control", level + 0.1 * rng.standard_normal(len(sheet)), hill()(sheet, rng))

    experiment = run(respond, control=CONTROL, **rule)
    report = experiment.report()
    assert (report["control_wins"], report["baseline"]) == (wins, "control")
    assert report["best"]["x"] == pytest.approx(-1 if wins else 0.3, abs=0.08)
    assert report["gain"]["estimate"] == pytest.approx(0 if wins else 50, abs=0.1)
    assert any(inside(cube, report["best"]) for cube in report["region"])
    for played in experiment.history.batches:
        assert abs((played.sheet["x"] == -1).sum() - 0.2 * len(played.sheet)) < 1


def test_a_blank_is_not_a_zero(rule):
    def respond(sheet, rng):
        return np.where(rng.random(len(sheet)) < 0.6 * (sheet["x"] < 0.5), np.nan, 100 + hill()(sheet, rng))

    assert run(respond, **rule).best()["x"] == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("blank", [0, 1])
def test_a_batch_with_no_results_eliminates_nothing(rule, blank):
    experiment, rng = start(**rule), np.random.default_rng(0)
    for _ in range(blank):
        experiment.tell({"y": hill()(experiment.ask(), rng)})
    before = sum(cube.share for cube in experiment.decision.cubes if cube.in_play)
    experiment.tell({"y": np.full(len(experiment.ask()), np.nan)})
    assert sum(cube.share for cube in experiment.decision.cubes if cube.in_play) == pytest.approx(before)
    assert (experiment.report()["best"] is None) == (blank == 0)


@pytest.mark.parametrize("kind", ["number", "binary"])
def test_equal_results_show_nothing(rule, kind):
    experiment = run(lambda sheet, rng: np.ones(len(sheet)), outcomes=[{"name": "y", "kind": kind}], **rule)
    report = experiment.report()
    assert (report["conclusive"], report["region"]) == (False, [{"x": [0, 1]}])
    assert report["gain"]["estimate"] == pytest.approx(0)
    assert (report["gain"]["high"] > 0) == (kind == "binary")
    assert all(cube.in_play for cube in experiment.decision.cubes)


def test_two_listed_values_are_told_apart(rule):
    assert run(hill(peak=1), factors=[{"name": "x", "values": [0, 1]}], **rule).best() == {"x": 1}


def test_the_picture_follows_the_truth(rule):
    experiment = run(hill(), factors=[X, Z | {"step": 0.25}], **rule)
    picture = appraise(experiment.design, experiment.history, experiment.decision).picture
    x = np.array(picture["map"]["x"])
    assert np.abs(picture["map"]["mean"] + 4 * (x - 0.3) ** 2)[:, x < 0.8].mean() < 0.08
    assert picture["map"]["y"] == picture["slices"][1]["x"] == [0, 0.25, 0.5, 0.75, 1]
    assert sum(dot["count"] for dot in picture["points"]) == 600
    assert len(picture["points"]) <= 200
