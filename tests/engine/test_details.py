"""The full report's statistics and what-if, against values worked out another way."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
from scipy import stats

from experiments_app.engine import Design, DesignError, Experiment, what_if
from experiments_app.engine.amendment import describe_changes

SHOP = {
    "factors": [{"name": "price", "low": 0, "high": 10, "step": 0.25}],
    "outcomes": [{"name": "bought", "kind": "binary"}, {"name": "spend", "low": 0, "zero_when": "bought"}],
    "objective": {"formula": "bought * (price - 2)"},
    "control": {"treatment": {"price": 9}},
    "anchors": [{"treatment": {"price": 3}}, {"treatment": {"price": 5}}],
    "batches": [6000, 3000, 9000],
    "seed": 1,
}
PLAIN = {"factors": [{"name": "x", "low": 0, "high": 1}], "outcomes": [{"name": "y"}], "batches": [900] * 3, "seed": 2}


def run(document, respond, roster=None):
    experiment, rng = Experiment(Design.from_dict(document), roster), np.random.default_rng(5)
    while not experiment.finished:
        experiment.tell(respond(experiment.ask(), len(experiment.history.batches), rng))
    return experiment


def shoppers(sheet, batch, rng):
    bought = (rng.random(len(sheet)) < 1 - sheet["price"] / 10).astype(float)
    spend = np.where(bought, rng.gamma(4, 1, len(sheet)), np.nan)
    blank = rng.random(len(sheet)) < 0.1
    return {"bought": np.where(blank, np.nan, bought), "spend": np.where(blank, np.nan, spend)}


def hill(noise=0.1, peaks=(0.5, 0.5, 0.5), shifts=(0, 0, 0), sign=1):
    def respond(sheet, batch, rng):
        level = shifts[batch] - 4 * (sheet["x"] - peaks[batch]) ** 2
        return {"y": sign * level + noise * rng.standard_normal(len(sheet))}

    return respond


@cache
def shop():
    experiment = run(SHOP, shoppers)
    return experiment, json.loads(json.dumps(experiment.details(), allow_nan=False))


def test_there_are_no_details_without_results():
    assert Experiment(Design.from_dict(PLAIN)).details() is None


@pytest.mark.parametrize(("goal", "sign"), [("maximise", 1), ("minimise", -1)])
def test_each_batch_against_its_control_is_welchs_interval(goal, sign):
    experiment = run(PLAIN | {"control": {"treatment": {"x": 0}}, "objective": {"goal": goal}}, hill(sign=sign))
    for played, row in zip(experiment.history.batches, experiment.details()["against_control"], strict=True):
        y, control = sign * played.outcomes["y"], played.sheet.arm == "control"
        expected = stats.ttest_ind(y[~control], y[control], equal_var=False).confidence_interval()
        assert (row["low"], row["high"]) == pytest.approx(expected, abs=1e-4)
        assert (row["treated"], row["controls"]) == (765, 135)


def test_a_small_control_that_saw_no_rare_result_is_not_taken_for_certain():
    def respond(sheet, batch, rng):
        return {"y": 1000.0 * ((np.arange(len(sheet)) % 30 == 0) & (sheet.arm != "control"))}

    document = PLAIN | {"control": {"treatment": {"x": 0}, "share": 0.02}, "batches": [900]}
    (row,) = run(document, respond).details()["against_control"]
    assert row["low"] < 0 < row["estimate"]  # at 1 in 30, 18 controls have no such result more often than not


def test_contrasts_weigh_batches_by_their_planned_size_and_count_skipped_questions_as_zero():
    experiment, details = shop()
    differences = []
    for played in experiment.history.batches:
        spend, sheet = np.where(played.outcomes["bought"] == 0, 0, played.outcomes["spend"]), played.sheet
        anchor = (sheet.arm == "anchor") & (sheet["price"] == 3)
        differences.append(np.nanmean(spend[anchor]) - np.nanmean(spend[sheet.arm == "control"]))
    rows = {(row["outcome"], row["treatment"]["price"], row["against"]["price"]): row for row in details["contrasts"]}
    assert len(rows) == 9
    assert rows["spend", 3, 9]["estimate"] == pytest.approx(np.average(differences, weights=SHOP["batches"]))


def test_the_flow_and_attrition_account_for_every_row():
    experiment, details = shop()
    missing = [int(np.isnan(played.outcomes["bought"]).sum()) for played in experiment.history.batches]
    assert [(row["assigned"], row["missing"]) for row in details["flow"]] == list(
        zip(SHOP["batches"], missing, strict=True)
    )
    groups = details["attrition"]["groups"]
    assert (sum(row["assigned"] for row in groups), sum(row["missing"] for row in groups)) == (18_000, sum(missing))


def test_attrition_bounds_are_as_wide_as_the_missing_share_of_each_arms_range():
    experiment, details = shop()
    bounds, report = details["attrition"]["bounds"], experiment.report()
    assert "stated" in bounds["method"]
    assert bounds["low"] < report["gain"]["estimate"] < bounds["high"]
    assert bounds["high"] - bounds["low"] == pytest.approx(0.1 * (report["best"]["price"] - 2) + 0.1 * 7, rel=0.12)


def test_attrition_that_follows_the_treatment_is_noticed():
    def respond(sheet, batch, rng):
        return {"y": np.where(rng.random(len(sheet)) < 0.4 * sheet["x"], np.nan, hill()(sheet, batch, rng)["y"])}

    assert run(PLAIN, respond).details()["attrition"]["p"] < 1e-4
    assert shop()[1]["attrition"]["p"] > 0.01


def test_balance_is_judged_within_batches_and_by_cluster():
    village = np.repeat(np.arange(90), 8)
    wave = village // 30 + 1
    roster = {"id": np.arange(720), "village": village, "wave": wave, "age": 20.0 * wave + village * 7 % 5}
    layout = {"id": "id", "cluster": "village", "wave": "wave", "covariates": ["age"]}
    details = run(PLAIN | {"batches": [30] * 3, "roster": layout}, hill(), roster).details()
    (age,) = details["balance"]
    assert sum(group["count"] for group in age["groups"]) == 90
    assert sum(group["count"] * group["mean"] for group in age["groups"]) / 90 == pytest.approx(roster["age"].mean())
    assert age["p"] > 0.01
    assert [row["clusters"] for row in details["flow"]] == [30] * 3


@pytest.mark.parametrize(("goal", "sign"), [("maximise", 1), ("minimise", -1)])
def test_participants_gain_is_their_lead_over_an_even_spread(goal, sign):
    experiment = run(PLAIN | {"objective": {"goal": goal}}, hill(sign=sign))
    gain = experiment.details()["participants_gain"]
    assert gain["earned"] == pytest.approx(np.mean([each.outcomes["y"] for each in experiment.history.batches]))
    assert gain["equal_arms"] == pytest.approx(-sign / 3, abs=0.03)
    assert gain["low"] > 0.15


def test_a_moving_peak_is_flagged_and_a_shift_is_not():
    moved, shifted = run(PLAIN, hill(peaks=(0.5, 0.7, 0.5))), run(PLAIN, hill(shifts=(0, 3, -2)))
    assert 2 in moved.details()["disagreement"]["batches"]
    assert "too narrow" in moved.report()["assumptions"][0]
    assert not shifted.details()["disagreement"]["flag"]
    assert shifted.report()["assumptions"] is None


def test_about_as_good_names_only_treatments_within_the_tolerance():
    low, high = run(PLAIN | {"tolerance": 0.16}, hill()).report()["about_as_good"]["bounds"]["x"]
    assert 0.3 <= low < 0.45 < 0.55 < high <= 0.7


def test_treatments_that_merely_cannot_be_told_apart_are_not_about_as_good():
    report = run(PLAIN | {"tolerance": 0.16}, hill(noise=10)).report()
    assert report["region_share"] > 0.4
    assert report["about_as_good"] is None


def test_the_tolerance_can_be_amended():
    experiment = run(PLAIN, hill())
    before, after = experiment.design, Design.from_dict(PLAIN | {"tolerance": 0.2})
    experiment.amend(after)
    assert describe_changes(before, after) == ["The least difference that matters was added: 0.2."]
    assert experiment.report()["about_as_good"]


@pytest.mark.parametrize("formula", ["bought * (price - 2)", "price*bought - 2*bought", "3 * bought * (price - 2) + 1"])
def test_what_if_keeps_the_recommendation_under_the_same_ranking(formula):
    experiment, details = shop()
    answer = what_if.recommend(experiment.design, details, formula)
    assert (answer["best"], answer["expected"]) == (experiment.best(), answer["current"])


@pytest.mark.parametrize("cost", [-4, 0, 5])
def test_what_if_finds_the_monopoly_price_for_another_cost(cost):
    experiment, details = shop()
    answer = what_if.recommend(experiment.design, details, f"bought * (price - {cost})")
    assert answer["best"]["price"] == pytest.approx((10 + cost) / 2, abs=1)
    assert answer["expected"] == pytest.approx((10 - cost) ** 2 / 40, rel=0.1)


def test_what_if_respects_constraints():
    experiment = run(SHOP | {"constraints": ["price <= 6"], "batches": [2000]}, shoppers)
    assert what_if.recommend(experiment.design, experiment.details(), "bought * (price - 7)")["best"]["price"] <= 6


def test_what_if_uses_the_mean_of_a_product_and_not_the_product_of_means():
    experiment = run(SHOP | {"objective": {"formula": "bought * (spend - 1)"}, "batches": [9000]}, shoppers)
    answer = what_if.recommend(experiment.design, experiment.details(), "bought * (spend + price - 4)")
    assert answer["expected"] == pytest.approx(2.5, rel=0.1)


@pytest.mark.parametrize("formula", ["bought * spend", "sqrt(spend)", "spend > 3", "price", "cost", "bought *", ""])
def test_what_if_refuses_what_it_cannot_answer(formula):
    experiment, details = shop()
    with pytest.raises(DesignError) as refusal:
        what_if.recommend(experiment.design, details, formula)
    assert list(refusal.value.errors) == ["formula"]


def test_what_if_loads_no_scipy():
    code = "import sys, experiments_app.engine.what_if; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


TWO = [{"name": "x", "low": 0, "high": 1}, {"name": "z", "values": [1, 10, 100], "scale": "log"}]
AWKWARD = {
    "classic": {"batches": None, "participants": 900, "rule": {"name": "classic", "preset": "authors"}},
    "confirmation": {"batches": [200, 200], "confirmation": 100},
    "tiny": {"batches": [2, 1, 3]},
    "guardrail": {"guardrail": "w <= 0.4", "factors": TWO, "constraints": ["x * z <= 50"]},
    "many outcomes": {"outcomes": [{"name": name} for name in "yabcdefghw"], "batches": [100]},
    "ratio": {"objective": {"formula": "max(y, -1) / (2 + w^2) - x"}},
}


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("results", ["noisy", "constant", "first batch lost"])
def test_awkward_studies_have_strict_json_details_and_keep_their_recommendation(name, results):
    def respond(sheet, batch, rng):
        y = np.ones(len(sheet)) if results == "constant" else hill()(sheet, 0, rng)["y"]
        if results == "first batch lost":
            y[: len(y) if not batch and design.planned_batches != 1 else 0] = np.nan
        return {"y": y, "w": sheet["x"] + 0.1 * rng.standard_normal(len(sheet))}

    base = {"outcomes": [{"name": "y"}, {"name": "w"}], "control": {"treatment": {"x": 0}}, "batches": [150, 150]}
    document = PLAIN | base | {"tolerance": 0.5, "anchors": [{"treatment": {"x": 0.25}}]} | AWKWARD[name]
    if name == "guardrail":
        document |= {"control": {"treatment": {"x": 0, "z": 0}}, "anchors": []}
    design = Design.from_dict({key: value for key, value in document.items() if value is not None})
    experiment = run(design.to_dict(), respond)
    details, report = json.loads(json.dumps([experiment.details(), experiment.report()], allow_nan=False))
    assert what_if.recommend(design, details, design.formula)["best"] == report["best"]
    assert details["outcomes_not_drawn"] == (["h", "w"] if name == "many outcomes" else [])
