"""Which batches are held, and what is offered. tests/calibration counts false alarms."""

import json

import numpy as np
import pytest

from experiments_app.engine import Design
from experiments_app.engine.review import concerns
from experiments_app.engine.sheet import History

from .histories import CONTROL, batch, designed, roster

ROWS = np.arange(400)
X = np.array([-1, 0.1, 0.3, 0.6, 0.9])[ROWS % 5]
Y, LUCK = np.random.default_rng(0).normal(50, 10, 400), np.random.default_rng(1).random(400)
DESIGN = designed(control=CONTROL)
SHOP = designed(control=CONTROL, outcomes=[{"name": "y"}, {"name": "bought", "kind": "binary"}])


def review(*batches, design=DESIGN, roster=None):
    return json.loads(json.dumps(concerns(design, History(batches, roster=roster)), allow_nan=False))


def amended(design, concern):
    return Design.from_dict(design.to_dict() | concern["amendment"])


@pytest.mark.parametrize(
    ("losing", "words"), [(X == -1, "the control"), (X == 0.3, "x 0.3"), ((X > 0) & (X < 0.5), "lower values of x")]
)
def test_a_treatment_that_loses_results_is_named(losing, words):
    blank = np.where(losing, 0.5, 0.1) > LUCK
    (concern,) = review(batch(X, y=np.where(blank, np.nan, Y)))
    assert (concern["kind"], concern["rows"]) == ("response", np.flatnonzero(blank & losing)[:20].tolist())
    assert words in concern["message"]


def test_one_lost_village_is_no_pattern_but_every_control_village_is():
    design = designed(control=CONTROL, roster={"id": "home", "cluster": "village"})
    villages = roster(400, cluster=ROWS % 40)
    one, every = (batch(X, ROWS, y=np.where(lost | (LUCK < 0.1), np.nan, Y)) for lost in (ROWS % 40 == 0, X == -1))
    assert review(one, design=design, roster=villages) == []
    assert [concern["kind"] for concern in review(every, design=design, roster=villages)] == ["response"]


@pytest.mark.parametrize(("rows", "value"), [([7], 5000), ([7], -999), ([3, 7, 9], 99999)])
def test_wild_values_are_listed_and_winsorising_settles_them(rows, value):
    played = batch(X, y=np.where(np.isin(ROWS, rows), value, Y))
    (concern,) = review(played)
    assert (concern["kind"], concern["rows"]) == ("wild", rows)
    limits = {"high": Y.max()} if value > 0 else {"low": Y.min()}
    assert concern["amendment"] == {"outcomes": [{"name": "y", "winsorise": limits}]}
    assert review(played, design=amended(DESIGN, concern)) == []


def test_a_misplaced_decimal_point_is_wild_beside_a_short_tail_but_not_beside_a_long_one():
    yields = np.where(X == -1, 2.4, 5 + 4 * LUCK)
    (concern,) = review(batch(X, y=np.where(ROWS == 7, 24.1, yields)))
    assert (concern["kind"], concern["rows"]) == ("wild", [7])
    incomes = np.exp(Y / 10)
    assert review(batch(X, y=np.where(ROWS == 7, 4.1 * incomes.max(), incomes))) == []


def test_a_treatment_whose_results_are_all_far_out_is_not_wild():
    x = np.where(ROWS < 5, 0.5, X)
    assert review(batch(x, y=np.where(x == 0.5, 5000, Y))) == []


@pytest.mark.parametrize(
    ("y", "kinds"), [(Y / 100, ["scale"]), (Y * 100, ["scale"]), (Y * 2, []), (Y + 1000, []), (0 * Y, [])]
)
def test_other_units_are_noticed_and_a_good_season_is_not(y, kinds):
    assert [concern["kind"] for concern in review(batch(X, y=Y[::-1]), batch(X, y=y))] == kinds


@pytest.mark.parametrize("take_up", [0, 0.02, 0.5, 0.97])
def test_blanks_that_follow_a_zero_can_be_declared_zero(take_up):
    bought = take_up > LUCK
    played = batch(X, y=np.where(bought, Y, np.nan), bought=bought)
    (concern,) = review(played, design=SHOP)
    assert (concern["kind"], concern["rows"]) == ("skip_logic", np.flatnonzero(~bought)[:20].tolist())
    assert amended(SHOP, concern).outcomes[0].zero_when == "bought"
    assert review(played, design=amended(SHOP, concern)) == []


def test_blanks_that_follow_no_zero_are_just_missing():
    assert review(batch(X, y=np.where(ROWS % 7, Y, np.nan), bought=LUCK < 0.05), design=SHOP) == []


@pytest.mark.parametrize(
    "played", [batch([0.5], y=[1]), batch(X, y=np.nan * Y), batch(X), batch([0, 1], y=[1, np.nan])]
)
def test_a_batch_with_next_to_nothing_raises_no_concern(played):
    assert review(played) == review(played, played) == []
