"""The report claims no more than it can where features meet, or where the results are odd."""

import numpy as np
import pytest

from experiments_app.engine import Design, Experiment

from .studies import document, hill, run, start

CONTROL = {"treatment": {"x": -1}}
GUARDED = {"outcomes": [{"name": "y"}, {"name": "harm"}], "guardrail": "harm <= 0.5"}


def after_confirmation(before, during, harm=None, **changes):
    """The control is this much better than the treatments, before the confirmation and during it."""
    study, rng = start(control=CONTROL, batches=[200], confirmation=400, **changes), np.random.default_rng(0)
    for bonus in (before, during):
        control = study.ask().arm == "control"
        noise = rng.normal(0, 0.1, (2, len(control)))
        study.tell({"y": bonus * control + noise[0]} | ({"harm": harm * control + noise[1]} if harm else {}))
    return study.report()


@pytest.mark.parametrize(("goal", "sign"), [("maximise", 1), ("minimise", -1)])
@pytest.mark.parametrize(("before", "during", "wins"), [(-1, 1, True), (1, -1, False), (1, 0, True), (-1, 0, False)])
def test_only_a_clear_confirmation_overturns_the_choice_between_treatment_and_control(goal, sign, before, during, wins):
    report = after_confirmation(sign * before, sign * during, objective={"goal": goal})
    assert report["best"] == (CONTROL["treatment"] if wins else report["confirmation"]["treatment"])


def test_a_control_that_breaks_the_guardrail_does_not_win_a_confirmation():
    report = after_confirmation(1, 1, harm=1, **GUARDED)
    assert report["confirmation"]["high"] < 0
    assert report["best"] == report["confirmation"]["treatment"]


@pytest.mark.parametrize(("reported", "shown"), [(0, False), (1, False), (10, False), (200, True)])
def test_a_guardrail_is_not_shown_by_no_results_or_by_a_few_that_are_alike(reported, shown):
    study = start(batches=[200], **GUARDED)
    harm = np.where(np.arange(200) < reported, 0, np.nan)
    study.tell({"y": hill()(study.ask(), np.random.default_rng(0)), "harm": harm})
    assert study.report()["guardrail"]["shown"] is shown


@pytest.mark.parametrize("size", [1, 10])
def test_results_that_are_all_the_same_are_not_taken_for_certainty(size):
    (caveat,) = run(lambda sheet, rng: np.zeros(size), batches=[size]).report()["assumptions"]
    assert "nothing is known of the noise" in caveat


def test_a_forbidden_control_is_outside_the_region():
    report = run(lambda sheet, rng: rng.normal(-sheet["x"]), control=CONTROL, constraints=["x >= 0.2"]).report()
    assert report["gain"]["high"] < 0
    assert report["control_in_region"] is False


@pytest.mark.parametrize("formula", ["log(y)", "1 / y"])
def test_results_at_which_the_objective_has_no_value_are_held_and_not_called_missing(formula):
    study = start(batches=[200], objective={"formula": formula})
    study.ask()
    study.tell({"y": np.r_[0, 0, 0, np.nan, np.linspace(1, 2, 196)]})
    assert [(concern["kind"], concern["rows"]) for concern in study.concerns()] == [("undefined", [0, 1, 2])]
    valueless, missing = study.report()["assumptions"]
    assert "no value for the results of 3 of 200" in valueless
    assert "no result for 1 of 200" in missing


@pytest.mark.parametrize("power", [-600, -230, 230, 600])
def test_an_objective_of_any_size_gives_the_same_answer(power):
    plain, scaled = (
        run(hill(), objective={"formula": formula}, control=CONTROL, confirmation=50).report()
        for formula in ("y", f"y * exp({power})")
    )
    assert scaled["best"] == plain["best"]
    for key in ("gain", "confirmation"):
        assert scaled[key]["low"] / np.exp(power) == pytest.approx(plain[key]["low"], rel=1e-4)


def test_a_winning_control_is_in_the_region_although_nothing_meets_the_guardrail():
    study, rng = start(batches=[200], control=CONTROL, **GUARDED), np.random.default_rng(0)
    sheet = study.ask()
    study.tell({"y": hill()(sheet, rng), "harm": rng.normal(np.where(sheet.arm == "control", 1, 5), 0.5)})
    assert (study.report()["control_wins"], study.report()["control_in_region"]) == (True, True)


def test_nothing_is_confirmed_when_only_the_controls_treatment_is_allowed():
    factors, control = [{"name": "x", "values": [1, 2, 3]}], {"treatment": {"x": 3}}
    study = run(hill(), factors=factors, control=control, constraints=["x >= 3"], batches=[40], confirmation=20)
    assert (len(study.history.batches), study.best()) == (1, {"x": 3})


@pytest.mark.parametrize("high", [0.1, 0.7, 2.12, 1.5e-9])
def test_strata_take_nothing_from_results_that_the_treatment_alone_decides(high):
    changes = {"factors": [{"name": "x", "values": [0, 1]}], "roster": {"id": "id", "stratum": "block"}}
    study = Experiment(
        Design.from_dict(document(batches=[24], **changes)), {"id": range(24), "block": np.arange(24) % 2}
    )
    study.tell({"y": high * study.ask()["x"]})
    assert study.best() == {"x": 1}
    gain = study.report()["gain"]
    assert 0 < gain["low"] < high / 2 < gain["high"]
