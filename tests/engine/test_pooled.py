from dataclasses import replace

import numpy as np
import pytest

from tests.engine.studies import X, Z, hill, inside, run, sheets, start


@pytest.mark.parametrize(("scale", "origin"), [(100, 0), (1e-6, 0), (1.8, 32), (1, -1e4)])
@pytest.mark.parametrize("coarse", [False, True])
def test_an_outcomes_units_and_origin_change_no_sheet(scale, origin, coarse):
    def respond(sheet, rng):
        y = hill(noise=1)(sheet, rng)
        return 1.0 * (y > 0) if coarse else y

    converted = run(lambda sheet, rng: origin + scale * respond(sheet, rng), factors=[X, Z])
    assert sheets(converted) == sheets(run(respond, factors=[X, Z]))


def test_a_good_season_is_not_taken_for_a_good_treatment():
    seasons = iter([0, -20, 35])
    experiment = run(lambda sheet, rng: hill()(sheet, rng) + next(seasons))
    report = experiment.report()
    assert report["best"]["x"] == pytest.approx(0.3, abs=0.06)
    assert report["expected"]["estimate"] == pytest.approx(5, abs=0.1)


def test_later_results_reinstate_an_eliminated_cube():
    experiment, rng = start(), np.random.default_rng(0)
    mistaken = [replace(c, fate="eliminated") if inside(c.bounds, {"x": 0.3}) else c for c in experiment.decision.cubes]
    experiment.decision = replace(experiment.decision, cubes=tuple(mistaken))
    experiment.tell({"y": hill()(experiment.ask(), rng)})
    assert {cube.fate for cube in experiment.decision.cubes if inside(cube.bounds, {"x": 0.3})} == {"reinstated"}


def test_treatments_are_not_narrowed_while_only_the_control_has_any_takers():
    def respond(sheet, rng):
        return (sheet.arm == "control") & (rng.random(len(sheet)) < 0.5)

    experiment = run(respond, outcomes=[{"name": "y", "kind": "binary"}], control={"treatment": {"x": 0}})
    assert all(cube.in_play for cube in experiment.decision.cubes)
    assert experiment.report()["control_wins"]


@pytest.mark.parametrize("seed", range(5))
def test_fewer_participants_than_cubes_are_spread_out(seed):
    sheet = start(factors=[X, Z], batches=[16], seed=seed).ask()
    assert (np.histogram2d(sheet["x"], sheet["z"], bins=4, range=[[0, 1]] * 2)[0] == 1).all()


def test_the_end_of_a_range_can_be_recommended_without_any_noise():
    assert run(lambda sheet, rng: sheet["x"] - sheet["z"], factors=[X, Z]).best() == {"x": 1, "z": 0}


def test_a_log_scale_searches_every_decade_alike():
    def respond(sheet, rng):
        return -((np.log10(sheet["x"]) + 1) ** 2) + 0.2 * rng.standard_normal(len(sheet))

    experiment = run(respond, factors=[{"name": "x", "low": 0.01, "high": 100, "scale": "log"}])
    assert (experiment.history.batches[0].sheet["x"] < 0.1).mean() == 0.25
    assert 0.06 < experiment.best()["x"] < 0.16


def test_the_factor_that_matters_is_found_among_six():
    experiment = run(hill(), factors=[Z | {"name": f"z{k}"} for k in range(5)] + [X], batches=[400] * 3)
    assert experiment.best()["x"] == pytest.approx(0.3, abs=0.08)


def test_revenue_that_is_flat_in_price_is_seldom_called_a_finding():
    study = {
        "factors": [{"name": "x", "low": 2, "high": 20}],
        "outcomes": [{"name": "y", "kind": "binary"}],
        "objective": {"formula": "y * x"},
    }
    reports = [
        run(lambda sheet, rng: rng.random(len(sheet)) < 1 / sheet["x"], seed=seed, **study).report()
        for seed in range(40)
    ]
    assert sum(report["conclusive"] or report["gain"]["low"] > 0 for report in reports) <= 2


def test_listed_values_of_wildly_different_sizes_still_fill_the_first_batch():
    values = [-2, -1, *(k * 1e-12 for k in range(40)), 1]
    assert len(set(start(factors=[{"name": "x", "values": values}]).ask()["x"])) == 16


def test_a_factor_with_only_a_few_more_values_than_cubes_has_them_all_tried():
    assert set(start(factors=[{"name": "x", "low": 0, "high": 20, "step": 1}]).ask()["x"]) == set(range(21))


@pytest.mark.parametrize("factors", [[X], [X, Z]])
def test_a_handful_of_noisy_results_leaves_most_of_the_space_in_play(factors):
    kept = []
    for seed in range(20):
        experiment = start(factors=factors, batches=[10, 500], seed=seed)
        experiment.ask()
        experiment.tell({"y": np.random.default_rng(seed).standard_normal(10)})
        kept.append(sum(cube.share for cube in experiment.decision.cubes if cube.in_play))
    assert np.mean(kept) > 0.6


@pytest.mark.parametrize("batches", [[10], [5, 5], [4, 3, 3]])
def test_ten_participants_get_a_recommendation_and_no_claim(batches):
    report = run(hill(noise=20), batches=batches).report()
    assert 0 <= report["best"]["x"] <= 1
    assert not report["conclusive"]
    assert report["gain"]["low"] <= 0 < report["gain"]["high"]


def test_a_study_goes_on_when_its_cubes_can_be_split_no_further():
    experiment = run(hill(noise=0), factors=[X | {"step": 0.01}], batches=[100] * 8)
    assert set(experiment.history.batches[-1].sheet["x"]) <= {0.29, 0.3, 0.31}
    assert experiment.best() == {"x": 0.3}
