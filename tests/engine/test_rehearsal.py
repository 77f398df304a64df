import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from experiments_app.engine import Design, DesignError, Experiment
from experiments_app.engine.rehearsal import Guess, launch_warnings, plan_chunks, run_chunk, stand_ins, summarise
from experiments_app.engine.rehearsal.hopeless import blind_participants
from experiments_app.engine.rehearsal.imagining import fitted, guessed
from experiments_app.engine.rehearsal.plans import plans_for
from experiments_app.engine.rehearsal.replaying import Replay
from experiments_app.engine.rehearsal.scoring import Yardstick, all_treatments
from experiments_app.engine.rehearsal.studies import Field, made_up_roster
from experiments_app.engine.rehearsal.trial import best_arm, run_trial
from experiments_app.engine.sheet import History, Pilot, Roster
from experiments_app.engine.simulation import simulate
from experiments_app.prose import rehearsal as wording

DOSE = {"factors": [{"name": "x", "low": 0, "high": 20, "step": 1}], "outcomes": [{"name": "y"}], "batches": [80, 80]}
BINARY = {"outcomes": [{"name": "y", "kind": "binary"}]}
CONTROL = {"control": {"treatment": {"x": -1}, "share": 0.25}}
CLASSIC = {"rule": {"name": "classic"}, "batches": None, "participants": 3000}
CLUSTERS = {"roster": {"id": "id", "cluster": "village", "stratum": "district"}, "batches": [16, 16]}
TWO = {"factors": [{"name": name, "low": 0, "high": 10} for name in "xz"]}
GUESS = {"level": 10, "spread": 2, "effect": 3}


def designed(*changes, **more):
    document = DOSE | {key: value for change in (*changes, more) for key, value in change.items()}
    return Design.from_dict({key: value for key, value in document.items() if value is not None})


def guessing(design, **given):
    return Guess.from_dict(stand_ins(design, given) | given, design)


def rehearsed(design, guess, studies=2, **data):
    result = run_chunk(design, guess, {"plan": 0, "first": 0, "studies": studies}, **data)
    return summarise(design, guess, [json.loads(json.dumps(result, allow_nan=False))])


def imagined(design, seed=0, **given):
    return guessed(design, guessing(design, **given), all_treatments(design), np.random.default_rng(seed))


def answers(truth, treatment, rows=40_000):
    rng = np.random.default_rng(0)
    return truth.answer(np.array([treatment], dtype=float), np.zeros(rows, dtype=int), lambda: rng.random(rows))


@pytest.mark.parametrize(
    ("changes", "document", "paths"),
    [
        ({}, {}, {"level", "spread", "effect"}),
        ({}, [], {"design"}),
        ({}, GUESS | {"shape": "wavy", "icc": 1, "colour": 1, "studies": 1001}, {"shape", "icc", "colour", "studies"}),
        ({}, GUESS | {"control_level": 1, "others": {"y": 1}, "replay": True}, {"control_level", "others.y", "replay"}),
        (BINARY, {"level": 40, "spread": 1, "effect": 2}, {"level", "spread", "effect"}),
        ({"outcomes": [{"name": "y", "low": 9, "high": 13}]}, GUESS, {"spread"}),
        ({"outcomes": [{"name": "y"}, {"name": "w"}], "guardrail": "w <= 1"}, GUESS, {"others.w"}),
        ({"batches": [600_000]}, GUESS, {"design"}),
        ({"batches": [400_000]}, GUESS | {"studies": 200}, {"studies"}),
        (CLUSTERS, GUESS | {"cluster_size": 20_000}, {"cluster_size"}),
    ],
)
def test_a_bad_or_oversized_guess_is_refused_by_path(changes, document, paths):
    with pytest.raises(DesignError) as raised:
        Guess.from_dict(document, designed(changes))
    assert set(raised.value.errors) == paths


@pytest.mark.parametrize("shape", ["peak", "sharp", "rising", "falling"])
@pytest.mark.parametrize(("changes", "level", "effect"), [({}, 10, 3), (BINARY, 0.1, 0.4), (BINARY, 0.9, 0.3)])
def test_the_truth_has_the_guessed_level_and_effect(shape, changes, level, effect):
    design = designed(changes)
    means = imagined(design, shape=shape, level=level, effect=effect).moments("y", all_treatments(design))[0]
    assert (means.mean(), np.ptp(means)) == pytest.approx((level, effect))
    if shape in ("rising", "falling"):
        assert (np.diff(means) * (1 if shape == "rising" else -1) >= 0).all()


@pytest.mark.parametrize("limits", [{}, {"low": 0}, {"high": 20}, {"low": 0, "high": 30}])
def test_answers_keep_the_guessed_spread_within_the_outcomes_limits(limits):
    design = designed(outcomes=[{"name": "y", **limits}])
    values = answers(imagined(design, shape="flat", level=10, spread=9), [5])["y"]
    assert (values.mean(), values.std()) == pytest.approx((10, 9), rel=0.03)
    assert limits.get("low", -99) <= values.min() <= values.max() <= limits.get("high", 99)


def test_the_peak_moves_between_studies_and_is_a_trough_when_less_is_better():
    design, x = designed(objective={"goal": "minimise"}), np.arange(21.0)[:, None]
    lowest = {imagined(design, seed, **GUESS).moments("y", x)[0].argmin() for seed in range(20)}
    assert len(lowest) > 8
    assert lowest <= set(range(2, 19))


def test_the_formula_is_applied_to_binary_answers_and_the_control_has_its_own_level():
    design = designed(BINARY, CONTROL, objective={"formula": "y * (30 - x)"})
    truth = imagined(design, shape="flat", level=0.4, control_level=0.1)
    assert set(answers(truth, [10])["y"]) == {0, 1}
    mean, variance = truth.moments(design.formula, np.array([[10.0], [-1]]))
    assert [*mean, *variance] == pytest.approx([0.4 * 20, 0.1 * 31, 0.24 * 20**2, 0.09 * 31**2])
    yardstick = Yardstick.of(design, truth, all_treatments(design))
    assert yardstick.closeness({"x": 5}, 1.9) == pytest.approx(
        {"gap": 0.4 * 5, "gap_share": 0.5, "within_tolerance": False, "unsafe": None}
    )


def test_the_best_keeps_to_the_constraints_and_the_guardrail():
    design = designed(TWO, objective={"formula": "y + 2 * x + z"}, constraints=["x + z <= 8"], guardrail="y * x <= 30")
    yardstick = Yardstick.of(design, imagined(design, shape="flat", level=10), all_treatments(design))
    assert yardstick.top == pytest.approx(10 + 2 * 3 + 5, abs=0.05)
    assert yardstick.closeness({"x": 8, "z": 0}, 1) | {"gap_share": 0} == {
        "gap": 0,
        "gap_share": 0,
        "within_tolerance": False,
        "unsafe": True,
    }


@pytest.mark.parametrize("changes", [{}, BINARY])
def test_clusters_have_the_guessed_correlation_and_non_response(changes):
    design = designed(changes, CLUSTERS, batches=[4000])
    guess = guessing(design, shape="flat", icc=0.3, cluster_size=2, non_response=0.2)
    ground = Field(design, guess, imagined(design, shape="flat"), roster := made_up_roster(design, guess))
    pairs = simulate(design, ground, np.random.default_rng(0), roster).history.batches[0].outcomes["y"].reshape(-1, 2)
    assert np.isnan(pairs).mean() == pytest.approx(0.2, abs=0.015)
    assert np.corrcoef(pairs[~np.isnan(pairs).any(1)].T)[0, 1] == pytest.approx(0.3, abs=0.06)


def test_a_pilot_gives_its_curve_its_noise_and_its_zeros():
    rng = np.random.default_rng(1)
    x, took = rng.integers(0, 21, 3000).astype(float), (rng.random(3000) < 0.5).astype(float)
    size = took * (100 - (x - 12) ** 2 / 4 + rng.normal(0, 5, 3000))
    design = designed(outcomes=[{"name": "took", "kind": "binary"}, {"name": "y"}], objective={"formula": "took * y"})
    truth = fitted(design, guessing(design, shape="pilot"), Pilot(x[:, None], {"took": took, "y": size}))
    assert truth.moments("took * y", np.array([[2.0], [12]]))[0] == pytest.approx([37.5, 50], rel=0.06)
    drawn = answers(truth, [12])
    assert drawn["y"][drawn["took"] == 1].std() == pytest.approx(5, rel=0.06)
    assert not drawn["y"][drawn["took"] == 0].any()


def test_a_replay_answers_with_rows_at_the_nearest_treatment_but_never_the_controls():
    design = designed(CONTROL)
    data = Pilot(np.array([[-1.0], [4], [4], [15], [15]]), {"y": np.array([7, 1, 3, 50, np.nan])})
    truth = Replay(design, guessing(design, shape="pilot", replay=True), data)
    assert [set(answers(truth, [x], 50)["y"]) for x in (-1, 0, 9, 10)] == [{7}, {1, 3}, {1, 3}, {50}]
    assert truth.moments("y + x", np.array([[9.0], [20]]))[0].tolist() == [11, 70]


def test_a_replay_draws_on_every_row_that_ties_for_nearest():
    data = Pilot(np.array([[2.0], [4], [4], [5]]), {"y": np.array([0.0, 3, 6, 50])})
    truth = Replay(designed(), guessing(designed(), shape="pilot", replay=True), data)
    assert np.bincount(answers(truth, [3])["y"].astype(int))[::3] / 40_000 == pytest.approx([1 / 3] * 3, abs=0.01)
    assert np.ravel(truth.moments("y", np.array([[3.0]]))).tolist() == [3, 6]


def test_a_costlier_design_is_simulated_less_often_unless_asked():
    costly = designed(TWO, batches=[100_000] * 4)
    guesses = [guessing(designed()), guessing(costly), guessing(costly, studies=80)]
    assert [guess.studies for guess in guesses] == [80, 20, 80]
    assert Guess.from_dict(guesses[1].to_dict(), costly) == guesses[1]


@pytest.mark.parametrize("pilot", [None, Pilot(np.zeros((3, 1)), {"y": np.ones(3)})])
def test_a_missing_or_tiny_pilot_is_named(pilot):
    with pytest.raises(DesignError, match="pilot"):
        rehearsed(designed(), guessing(designed(), shape="pilot"), pilot=pilot)


@pytest.mark.parametrize(
    ("changes", "enrolled"),
    [
        (TWO | {"constraints": ["x + z <= 3"], "menu": {"most": 4, "replicates": 5}}, 160),
        (CONTROL | {"anchors": [{"treatment": {"x": 5}}], "confirmation": 40}, 200),
        (CLUSTERS, 32),
        ({"roster": {"id": "id", "wave": "wave", "covariates": ["age"]}}, 160),
        ({"roster": {"id": "id", "reusable": True}, "batches": [30]}, 30),
        (CLASSIC | {"participants": 300}, 300),
        (CLASSIC | {"budget": {"cost": "2", "total": 500}}, 250),
        ({"budget": {"cost": "2", "total": 250}, "batches": [80, 80, 80]}, 125),
        ({"factors": [{"name": "x", "low": 1, "high": 99, "scale": "log"}], "control": {"treatment": {"x": 0}}}, 160),
        ({"outcomes": [{"name": "y"}, {"name": "ill", "kind": "binary"}], "guardrail": "ill <= 0.9"}, 160),
        ({"batches": [1]}, 1),
    ],
)
def test_every_kind_of_design_is_rehearsed_beside_a_trial_of_its_size(changes, enrolled):
    design = designed(changes)
    guess = guessing(design, tolerance=1, weeks_per_batch=2, non_response=0.1, icc=0.1)
    summary = rehearsed(design, guess, studies=1)
    assert [method["enrolled"] for method in summary["methods"].values()] == [enrolled] * 3
    own = summary["methods"]["adaptive"]
    assert (own["cut_short"], own["cost"]) == ((1, 2 * enrolled) if design.budget else (0, None))
    assert (own["power"] is None) == (design.control is None)
    assert ("cut 100% of studies short" in " ".join(wording.headline(design, guess, summary))) == bool(design.budget)
    for header, rows in (table(design, guess, summary) for table in (wording.method_table, wording.plan_table)):
        assert {len(row) for row in rows} == {len(header)}


def test_an_error_that_is_only_rounding_is_not_shown():
    design = designed({})
    guess = guessing(design)
    summary = rehearsed(design, guess, studies=1)
    summary["methods"]["adaptive"] |= {"gap": 2.0, "gap_error": 3e-15}
    assert wording.method_table(design, guess, summary)[1][0][1] == "2.0"


def test_data_with_one_result_at_each_treatment_are_not_replayed():
    design = designed({})
    (factor,), (outcome,) = design.factors, design.outcomes
    data = Pilot(np.linspace(*factor.bounds, 30)[:, None], {outcome.name: np.arange(30.0) % 7})
    with pytest.raises(DesignError, match="would have no noise"):
        Replay(design, Guess(shape="pilot", replay=True), data)


def test_a_budget_that_buys_nothing_is_said_to():
    design = designed(budget={"cost": "2", "total": 1})
    summary = rehearsed(design, guessing(design))
    assert "first batch could not be drawn" in wording.headline(design, guessing(design), summary)[0]


def test_the_uploaded_roster_is_the_one_drawn_on():
    design = designed(CLUSTERS, budget={"cost": "1"})
    roster = Roster.from_columns(design, {"id": range(75), "village": np.arange(75) // 3, "district": [0] * 75})
    own = rehearsed(design, guessing(design), roster=roster)["methods"]["adaptive"]
    assert (own["enrolled"], own["cost"], own["cut_short"]) == (25, 75, 1)


def test_the_best_arm_is_judged_by_the_textbook_tests():
    design, rng = designed(CONTROL, seed=1, batches=[320]), np.random.default_rng(0)
    ground = Field(design, guessing(design), imagined(design, **GUESS), None)
    history, _ = run_trial(design, [320], History(), all_treatments(design), ground, rng)
    x, y = history.batches[0].sheet["x"], history.batches[0].outcomes["y"]
    control, *arms = groups = [y[x == value] for value in np.unique(x)]
    assert [len(group) for group in groups] == [80] + [30] * 8
    noise = sum(len(group) * group.var() for group in groups) / 311
    reach = stats.t.ppf(1 - 0.025 / 8, 311) * math.sqrt(noise * (1 / 30 + 1 / 80))
    report = best_arm(design, history)
    assert report["gain"]["low"] == pytest.approx(max(map(np.mean, arms)) - control.mean() - reach)
    assert report["conclusive"] == (stats.f_oneway(*arms).pvalue < 0.05)


def test_predictions_agree_with_the_design_run_by_hand():
    design, x = designed(CONTROL), np.arange(21.0)
    curve = -((x - 13) ** 2) / 40
    noise = stats.norm.ppf((np.arange(100) + 0.5) / 100) * 2
    data = Pilot(np.repeat([*x, -1], 100)[:, None], {"y": (np.r_[curve, -1][:, None] + noise).ravel()})
    predicted = rehearsed(design, guessing(design, shape="pilot", replay=True), 25, pilot=data)["methods"]["adaptive"]
    rng, found = np.random.default_rng(7), []
    for seed in range(25):
        experiment, earned = Experiment(design.with_seed(seed)), []
        while not experiment.finished:
            earned.append(np.r_[curve, -1][experiment.ask()["x"].astype(int)] + rng.normal(0, 2, 80))
            experiment.tell({"y": earned[-1]})
        report = experiment.report()
        found.append([-np.r_[curve, -1][int(report["best"]["x"])], np.mean(earned), report["gain"]["low"] > 0])
    for key, values in zip(("gap", "earned", "power"), np.transpose(found), strict=True):
        assert abs(predicted[key] - values.mean()) < 3 * math.hypot(predicted[f"{key}_error"], stats.sem(values))


def test_results_depend_on_neither_the_cut_nor_the_order_of_chunks_nor_the_seed():
    design, guess = designed(), guessing(designed())
    apart = [run_chunk(design.with_seed(k), guess, {"plan": 0, "first": k, "studies": 1}) for k in (2, 0, 1)]
    assert summarise(design, guess, apart) == rehearsed(design, guess, studies=3)
    assert summarise(design, guess, []) is None


def test_chunks_cover_the_design_first_and_then_every_other_plan():
    design = designed(CONTROL, batches=[100] * 4, confirmation=50)
    guess = guessing(design, studies=23)
    plans, chunks = plans_for(design, guess), plan_chunks(design, guess)
    assert [plan.design.sizes for plan in plans[1:]] == [
        (200, 200, 50),
        (67, 66, 67, 67, 66, 67, 50),
        (49, 74, 111, 166, 50),
        (50, 50, 50, 50, 25),
        (200, 200, 200, 200, 100),
    ]
    studies = [(chunk["plan"], chunk["first"] + k) for chunk in chunks for k in range(chunk["studies"])]
    assert studies[:23] == [(0, k) for k in range(23)]
    assert sorted(studies[23:]) == [(plan, k) for plan in range(1, 6) for k in range(11)]
    assert max(chunk["studies"] for chunk in chunks) <= 20


def invented(by_plan, equal=(1, 0), **given):
    """A summary of 20 studies for each plan, from its gap, its earnings and how often it is conclusive."""
    design, rng = designed(batches=[100] * 4), np.random.default_rng(0)
    guess = guessing(design, **given)

    def method(gap, earned, conclusive=1):
        wobble = np.resize([-0.1, 0.1], 20)
        rows = zip(rng.permutation(wobble), rng.permutation(wobble), strict=True)
        return [{"gap": gap + a, "earned": earned + b, "conclusive": conclusive, "enrolled": 400} for a, b in rows]

    results = []
    for plan in range(6):
        pairs = zip(method(*by_plan.get(plan, by_plan[0])), method(*equal), strict=True)
        studies = [
            {"adaptive": a, "equal_smooth": b, "equal_best_arm": b, "noise": 2, "answers": 400} for a, b in pairs
        ]
        results.append({"plan": plan, "first": 0, "studies": studies})
    summary = summarise(design, guess, results)
    return summary, " ".join(wording.headline(design, guess, summary) + wording.limit_sentences(design, guess, summary))


@pytest.mark.parametrize(
    ("own", "helps", "said"),
    [
        ((0.5, 0), True, "Adapting helps."),
        ((1, 1), True, "Adapting helps only during the study."),
        ((0.99, 0.01), False, "Adapting does not help"),
        ((2, 0), False, "Adapting does not help"),
        ((2, 1), False, "Adapting is a trade-off"),
    ],
)
def test_adapting_helps_only_beyond_simulation_error(own, helps, said):
    summary, text = invented({0: own})
    assert summary["helps"] is helps
    assert said in text


@pytest.mark.parametrize(
    ("by_plan", "label"),
    [
        ({0: (1, 0), 2: (0.99, 0), 5: (0.2, 1)}, "Your design"),
        ({0: (1, 0), 2: (0.6, 0), 3: (1, 1)}, "More batches"),
        ({0: (1, 0), 2: (1.5, 2), 3: (1, 1)}, "Growing batches"),
        ({0: (1, 0, 0), 5: (0.5, 0, 1)}, "Twice the participants"),
        ({0: (1, 0, 0)}, "Your design"),
    ],
)
def test_the_suggestion_keeps_the_total_unless_that_cannot_learn(by_plan, label):
    summary, _ = invented(by_plan)
    assert summary["plans"][summary["suggested"]]["label"] == label


@pytest.mark.parametrize(
    ("other", "why"),
    [((0.6, 0), "recommendation was 0.40 closer"), ((1, 2), "during the study were better by 2.0")],
)
def test_a_suggestion_says_what_it_gains(other, why):
    assert why in invented({0: (1, 0), 2: other})[1]


@pytest.mark.parametrize(("tolerance", "too_small"), [(0.17, True), (0.19, False)])
def test_a_study_is_too_small_when_every_test_errs_more_than_one_time_in_twenty(tolerance, too_small):
    summary, text = invented({0: (1, 0)}, tolerance=tolerance)
    limits = summary["limits"]
    assert limits["least_error"] == pytest.approx(math.exp(-400 * tolerance**2 / 8) / 4)
    assert limits["least_error"] < stats.norm.sf(tolerance / 2 * math.sqrt(400) / 2)  # the best test there is
    assert 0.17 < limits["least_difference"] < 0.19
    assert limits["too_small"] is too_small
    assert ("too small for any method" in text) is too_small


@pytest.mark.parametrize("changes", [CLASSIC, CLASSIC | TWO | {"participants": 80_000}, {"batches": [1, 2]}])
def test_a_design_that_cannot_learn_is_warned_and_the_fix_mends_it(changes):
    (warning,) = launch_warnings(design := designed(changes))
    mended = design.changed(warning["changes"])
    assert launch_warnings(mended) == []
    assert mended.total == (design.participants or 8)


@pytest.mark.parametrize("rule", [{"preset": "authors"}, {"noise": 0.2, "lipschitz": 2}])
def test_the_classic_rule_first_eliminates_when_the_warning_reckons_it_can(rule):
    design = designed(CLASSIC, rule={"name": "classic", **rule}, factors=[{"name": "x", "low": 0, "high": 1}], seed=1)
    experiment, spent = Experiment(design), 0
    while all(cube.in_play for cube in experiment.decision.cubes):
        spent += len(sheet := experiment.ask())
        experiment.tell({"y": sheet["x"] * rule.get("lipschitz", 1)})
    assert spent == blind_participants(design)
    assert launch_warnings(design) == []


def test_only_running_a_chunk_loads_scipy():
    code = f"""
import sys, experiments_app.prose.rehearsal
from experiments_app.engine import Design, rehearsal
design = Design.from_dict({DOSE})
guess = rehearsal.Guess.from_dict({GUESS}, design)
rehearsal.plan_chunks(design, guess), rehearsal.launch_warnings(design)
rehearsal.summarise(design, guess, [{{"plan": 1, "first": 0, "studies": []}}])
sys.exit("scipy" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)
