"""Menus, rosters, constraints, guardrails, budgets, pilots and the confirmation batch."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from experiments_app.engine import Design, DesignError, Experiment
from experiments_app.engine.amendment import resized
from experiments_app.engine.narrowing import decide
from experiments_app.engine.sheet import Played, Shortfall
from experiments_app.engine.specification.costs import worst_costs

from .studies import X, Z, classic, document, hill, run, start

CONTROL = {"treatment": {"x": 0}, "share": 0.2}
TAKE_UP = [{"name": "y"}, {"name": "took", "kind": "binary"}]
VILLAGE = np.repeat(np.arange(30), np.arange(30) % 7 + 1)
HOUSEHOLDS = {"id": range(len(VILLAGE)), "village": VILLAGE, "district": VILLAGE % 3}
CLUSTERED = {"id": "id", "cluster": "village", "stratum": "district"}


def enrol(columns, **changes):
    return Experiment(Design.from_dict(document(**changes)), roster=columns)


def play(experiment):
    sheet = experiment.ask()
    experiment.tell({"y": hill()(sheet, np.random.default_rng(len(sheet)))})
    return sheet


def shortfall(experiment):
    with pytest.raises(Shortfall) as raised:
        experiment.ask()
    return raised.value


@pytest.mark.parametrize(
    ("changes", "path"),
    [
        ({"menu": {"most": 1}}, "menu.most"),
        ({"menu": {"replicates": 101}}, "menu.replicates"),
        ({"anchors": [{"treatment": {"x": 2}}]}, "anchors.0.treatment.x"),
        ({"anchors": [{"treatment": {"x": 0.3}}], "factors": [X | {"step": 0.25}]}, "anchors.0.treatment.x"),
        ({"anchors": [{"treatment": {"x": 1}}], "constraints": ["x < 1"]}, "anchors.0.treatment"),
        ({"anchors": [{"treatment": {"x": 1}, "share": 0.8}], "control": CONTROL}, "anchors"),
        ({"roster": {"id": "Y"}}, "roster.id"),
        ({"roster": {"id": "id", "stratum": "ID"}}, "roster.stratum"),
        ({"roster": {"id": "id", "carry": ["Arm"]}}, "roster.carry.0"),
        ({"roster": CLUSTERED | {"reusable": True}}, "roster.reusable"),
        ({"roster": CLUSTERED, **classic(100)}, "roster.cluster"),
        ({"menu": {"most": 4}, **classic(100)}, "menu"),
        ({"constraints": ["x + 1"]}, "constraints.0"),
        ({"constraints": ["y <= 1"]}, "constraints.0"),
        ({"constraints": ["x <= 0.2", "x >= 0.3"]}, "constraints"),
        ({"guardrail": "y <= x"}, "guardrail"),
        ({"guardrail": "x <= 1"}, "guardrail"),
        ({"budget": {"cost": "x * y"}}, "budget.cost"),
        ({"budget": {"cost": "1 / x"}}, "budget.cost"),
        ({"confirmation": 50}, "confirmation"),
        ({"outcomes": [{"name": "y", "zero_when": "y"}]}, "outcomes.0.zero_when"),
        ({"outcomes": [{"name": "y"}, {"name": "delivered_x"}], "record_delivered": True}, "record_delivered"),
    ],
)
def test_a_fault_in_the_fieldwork_is_named_by_its_path(changes, path):
    with pytest.raises(DesignError) as raised:
        Design.from_dict(document(**changes))
    assert list(raised.value.errors) == [path]


@pytest.mark.parametrize("text", ["y <= 0.1", "0.1 ≥ y", "y < 1 / 10"])
def test_a_guardrail_reads_either_way_round(text):
    assert Design.from_dict(document(guardrail=text)).guard == ("y", 0.1, -1)


def test_skips_fill_only_blanks_and_follow_a_chain():
    outcomes = [{"name": "y", "zero_when": "took"}, {"name": "took", "zero_when": "asked"}, {"name": "asked"}]
    given = {"y": [np.nan, 5, np.nan, np.nan], "took": [np.nan, 0, 1, np.nan], "asked": [0, 1, 1, np.nan]}
    completed = Design.from_dict(document(outcomes=outcomes)).completed({k: np.array(v) for k, v in given.items()})
    np.testing.assert_array_equal(completed["y"], [0, 5, np.nan, np.nan])


def test_a_menu_keeps_to_its_cap_and_replicates_and_plays_its_anchors():
    anchors = [{"treatment": {"x": 0.9}, "share": 0.2}]
    study = run(hill(), menu={"most": 6, "replicates": 10}, anchors=anchors, control=CONTROL, batches=[200, 50, 200])
    menus = [played.sheet.menu for played in study.history.batches]
    assert [(menu.arm == "adaptive").sum() for menu in menus[:2]] == [6, 3]
    for sheet in (played.sheet for played in study.history.batches):
        assert np.bincount(sheet.choice).min() >= 10
        assert sheet["x"][sheet.arm == "anchor"].tolist() == [0.9] * (len(sheet) // 5)
    assert study.best()["x"] == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize("seed", range(4))
def test_a_capped_first_batch_fills_the_space(seed):
    points = start(factors=[X, Z], menu={"most": 8}, seed=seed).ask().menu.treatments
    grid = np.array([*product(np.linspace(0.1, 0.9, 9), repeat=2)])
    assert np.linalg.norm(grid[:, None] - points, axis=2).min(1).max() < 0.3


def test_clusters_share_a_treatment_stay_together_and_take_part_once():
    study, seen = enrol(HOUSEHOLDS, roster=CLUSTERED, batches=[12, 9, 9], control=CONTROL), []
    for size in (12, 9, 9):
        sheet = play(study)
        village = VILLAGE[sheet.unit]
        order = village[np.r_[True, np.diff(village) != 0]]
        assert np.bincount(order % 3).tolist() == [size // 3] * 3
        assert len(set(zip(village, sheet.choice, strict=True))) == size
        seen += sheet.unit.tolist()
    assert sorted(seen) == list(HOUSEHOLDS["id"])


def test_the_menu_does_not_depend_on_the_roster():
    settings = {"roster": {"id": "id"}, "menu": {"most": 5}, "factors": [X, Z]}
    few, many = (enrol({"id": range(count)}, **settings).ask().menu.treatments for count in (200, 900))
    assert np.array_equal(few, many)


@pytest.mark.parametrize("rule", [{"batches": [60, 60]}, classic(120, preset="authors", max_batches=1)])
def test_a_short_roster_says_what_is_left_and_can_be_added_to(rule):
    study = enrol({"id": range(100)}, roster={"id": "id"}, **rule)
    first = play(study)
    short = shortfall(study)
    assert (short.kind, short.largest) == ("units", 100 - len(first))
    with pytest.raises(ValueError, match="'99' is on the roster more than once"):
        study.add_units({"id": [99, 100]})
    study.add_units({"id": range(100, 120)})
    assert sorted([*first.unit, *study.ask().unit]) == list(range(120))


def test_reusable_units_return_but_never_twice_in_a_batch():
    study = enrol({"plot": range(20)}, roster={"id": "plot", "reusable": True}, batches=[20, 20])
    assert [sorted(play(study).unit) for _ in range(2)] == [list(range(20))] * 2


def test_a_batch_takes_its_wave_up_to_its_size():
    wave = np.repeat([2, 1], [15, 40])
    study = enrol({"id": range(55), "wave": wave}, roster={"id": "id", "wave": "wave"}, batches=[30, 30, 30])
    assert [wave[play(study).unit].tolist() for _ in range(2)] == [[1] * 30, [2] * 15]
    assert shortfall(study).largest == 0


def test_a_cluster_in_two_strata_is_refused():
    with pytest.raises(ValueError, match="village 'a' has more than one district"):
        enrol({"id": [1, 2], "village": ["a", "a"], "district": ["n", "s"]}, roster=CLUSTERED)


@pytest.mark.parametrize("rule", [{}, classic(2000, preset="authors")])
def test_nothing_forbidden_is_assigned_and_an_optimum_on_the_border_is_reached(rule):
    def respond(sheet, rng):
        return -((sheet["x"] - 0.9) ** 2) - (sheet["z"] - 0.7) ** 2 + 0.01 * rng.standard_normal(len(sheet))

    study = run(respond, factors=[X, Z], constraints=["x + z <= 0.9"], **rule)
    assert max(played.sheet.treatments.sum(1).max() for played in study.history.batches) <= 0.9 + 1e-9
    assert 0.895 <= sum(study.best().values()) <= 0.9 + 1e-9
    assert study.best()["x"] == pytest.approx(0.55, abs=0.06)
    for cube in study.decision.cubes:
        assert (cube.fate == "forbidden") == (cube.bounds["x"][0] + cube.bounds["z"][0] > 0.9 + 1e-9)


def test_a_constraint_is_not_lost_to_float_error():
    factors = [{"name": "x", "values": [0.1, 0.5]}, {"name": "z", "values": [0.2, 0.5]}]
    assert start(factors=factors, constraints=["x + z <= 0.3"]).ask().menu.treatments.tolist() == [[0.1, 0.2]]


def test_a_thin_allowed_band_is_played():
    study = run(hill(), factors=[X, Z], constraints=["abs(x + z - 0.77) <= 0.002"])
    assert all(np.abs(played.sheet.treatments.sum(1) - 0.77).max() < 0.00201 for played in study.history.batches)
    assert study.best()["x"] == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize(("limit", "low", "high"), [(0.3, 0.35, 0.5), (0.01, 0, 0.1)])
def test_a_guardrail_steers_to_the_best_that_meets_it_or_else_the_likeliest_to(limit, low, high):
    study = start(outcomes=TAKE_UP, guardrail=f"took <= {limit}", batches=[2000] * 3)
    rng = np.random.default_rng(0)
    while not study.finished:
        x = study.ask()["x"]
        study.tell({"y": x + 0.2 * rng.standard_normal(len(x)), "took": rng.random(len(x)) < 0.05 + 0.5 * x})
    assert low <= study.best()["x"] <= high
    assert np.median(x) == pytest.approx(high, abs=0.12)


def test_a_pilot_narrows_the_first_batch_and_claims_nothing():
    x = np.linspace(0, 1, 300)
    study = Experiment(
        Design.from_dict(document()),
        pilot={"x": x, "y": -4 * (x - 0.3) ** 2 + np.random.default_rng(0).normal(0, 0.1, 300)},
    )
    assert np.abs(study.ask()["x"] - 0.3).max() < 0.2
    assert (study.best(), study.report()["gain"]) == (None, None)


@pytest.mark.parametrize(
    ("cost", "worst"),
    [("2 + x * took", 2.5), ("took * 3 + (1 - took) * 4", 4), ("y * (10 - y)", 25), ("abs(y - 7)", 7)],
)
def test_the_worst_cost_of_a_row_is_a_close_upper_bound(cost, worst):
    outcomes = [{"name": "y", "low": 0, "high": 10}, TAKE_UP[1]]
    design = Design.from_dict(document(outcomes=outcomes, budget={"cost": cost}))
    assert worst <= worst_costs(design, np.array([[0.5]]))[0] <= 1.01 * worst


def test_unreported_rows_reserve_their_worst_case():
    study = start(outcomes=TAKE_UP, budget={"cost": "1 + 4 * took", "total": 1300})
    assert study.ask().cost == {"expected": 600, "worst": 1000, "committed": 0}
    study.tell({"y": np.arange(200), "took": np.r_[np.zeros(150), np.ones(20), np.full(30, np.nan)]})
    short = shortfall(study)
    assert (short.kind, short.largest) == ("money", (1300 - 400) // 5)
    study.amend(resized(study.design, [200], short.largest))
    assert study.ask().cost == {
        "expected": pytest.approx(180 * (1 + 4 * 20 / 170), rel=0.2),
        "worst": 900,
        "committed": 400,
    }


def test_the_budget_is_held_against_the_costliest_draw_of_clusters():
    settings = {"roster": CLUSTERED, "batches": [6]}
    most = sum(np.sort(np.bincount(VILLAGE)[district::3])[-2:].sum() for district in range(3))
    assert enrol(HOUSEHOLDS, budget={"cost": "1", "total": most}, **settings).ask().cost["worst"] <= most
    assert shortfall(enrol(HOUSEHOLDS, budget={"cost": "1", "total": most - 1}, **settings)).largest == 5


@pytest.mark.parametrize("settings", [{"roster": CLUSTERED, "batches": [25]}, {"roster": {"id": "id"}, **classic(100)}])
def test_no_draw_of_the_largest_affordable_batch_breaks_the_budget(settings):
    for seed in range(12):
        study = enrol(HOUSEHOLDS, budget={"cost": "1 + 9 * x", "total": 300}, control=CONTROL, seed=seed, **settings)
        study.amend(resized(study.design, [], shortfall(study).largest))
        assert (1 + 9 * study.ask()["x"]).sum() == pytest.approx(study.ask().cost["worst"])
        assert study.ask().cost["worst"] <= 300


@pytest.mark.parametrize("bonus", [0, 5])
def test_confirmation_plays_the_frozen_leader_against_the_control(bonus):
    study, rng = start(control=CONTROL, batches=[200], confirmation=100), np.random.default_rng(0)
    study.tell({"y": hill()(study.ask(), rng) + bonus * (study.ask().arm == "control")})
    frozen, sheet = study.best(), study.ask()
    assert sorted(sheet.arm) == ["confirmation"] * 50 + ["control"] * 50
    assert sheet["x"].max() == pytest.approx(0.3, abs=0.06)
    assert frozen == {"x": 0 if bonus else sheet["x"].max()}
    study.tell({"y": -10 * sheet["x"]})
    first, last = study.history.batches
    corrected = replace(study.history, batches=(Played(first.sheet, {"y": first.sheet["x"]}), last))
    assert study.finished
    assert study.best() == decide(study.design, corrected, 2).best == {"x": 0}
    assert study.report()["runner_up"]["treatment"] == {"x": sheet["x"].max()}
