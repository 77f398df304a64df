"""The stated probabilities are the true ones, in every stratum and overall."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.engine import Design
from experiments_app.engine.assignment.allocation import most_assigned, randomise, randomise_within, round_table
from experiments_app.engine.narrowing import decide, draw_sheet
from experiments_app.engine.sheet import History, Roster

from .studies import document

WEIGHTS = st.lists(st.integers(1, 20), min_size=1, max_size=12)


def assert_balanced(entry, stratum, shares):
    counts = np.zeros((stratum.max() + 1, len(shares)))
    np.add.at(counts, (stratum, entry), 1)
    assert np.abs(counts - np.outer(counts.sum(1), shares)).max() < 1 - 1e-9
    assert np.abs(counts.sum(0) - len(entry) * shares).max() < 1 - 1e-9
    assert np.abs(np.cumsum(counts.sum(0) - len(entry) * shares)).max() < 1 - 1e-9  # which the budget relies on


@settings(max_examples=80, deadline=None, derandomize=True)
@given(WEIGHTS, st.lists(st.integers(1, 30), min_size=1, max_size=8), st.sampled_from([1, 40]), st.integers(0, 999))
def test_counts_are_within_one_of_their_share_in_each_stratum_and_overall(weights, sizes, copies, seed):
    rng, shares = np.random.default_rng(seed), np.array(weights) / sum(weights)
    stratum = rng.permutation(np.repeat(np.arange(len(sizes) * copies), sizes * copies))
    assert_balanced(randomise_within(shares, stratum, rng), stratum, shares)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(WEIGHTS, st.integers(1, 12))
def test_no_draw_gives_any_set_of_entries_more_than_its_bound(weights, rows):
    rng, shares = np.random.default_rng(0), np.array(weights) / sum(weights)
    marked = rng.random((len(shares), 20)) < 0.5
    draws = [randomise(shares, rows, rng) for _ in range(20)]
    draws += [randomise_within(shares, rng.integers(3, size=rows), rng) for _ in range(10)]
    assert (marked[np.array(draws)].sum(1) <= most_assigned(shares, rows, marked)).all()


def test_a_small_batch_cannot_all_fall_on_the_dear_end_of_a_long_menu():
    assert most_assigned(np.full(16, 1 / 16), 4, np.arange(16)[:, None] >= [12, 8, 0]).tolist() == [1, 2, 4]


def test_thousands_of_strata_and_a_long_menu_stay_balanced():
    rng = np.random.default_rng(0)
    stratum, shares = rng.integers(5000, size=100_000), np.r_[np.full(64, 0.85 / 64), 0.15]
    assert_balanced(randomise_within(shares, stratum, rng), stratum, shares)


def test_rounding_a_table_changes_no_cell_on_average():
    rng, sizes, shares = np.random.default_rng(0), np.array([1, 2, 7]), np.array([0.05, 0.15, 0.3, 0.5])
    mean = np.mean([round_table(sizes, shares, rng) for _ in range(600)], axis=0)
    part = np.outer(sizes, shares) % 1
    assert (np.abs(mean - np.outer(sizes, shares)) <= 4 * np.sqrt(part * (1 - part) / 600) + 1e-9).all()


@pytest.mark.parametrize("sizes", [[1, 2, 3, 7], [1, 2] * 70])
def test_every_unit_has_each_entry_with_its_stated_chance(sizes):
    rng, shares, draws = np.random.default_rng(1), np.array([0.125, 0.25, 0.625]), 1000
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    entries = np.array([randomise_within(shares, stratum, rng) for _ in range(draws)])
    seen = (entries[..., None] == np.arange(3)).mean(0)
    assert np.abs((seen - shares) / np.sqrt(shares * (1 - shares) / draws)).max() < 4.5


def test_a_sheets_probabilities_hold_for_clusters_of_any_size_in_any_stratum():
    village = np.repeat(np.arange(9), np.arange(1, 10))
    layout = {"id": "id", "cluster": "village", "stratum": "district"}
    factors, control = [{"name": "x", "values": [1, 2, 3]}], {"treatment": {"x": 0}, "share": 0.25}
    base = Design.from_dict(document(factors=factors, control=control, roster=layout, batches=[6]))
    history = History(roster=Roster.from_columns(base, {"id": range(45), "village": village, "district": village > 1}))
    opening, counts, draws = decide(base, history, 0), np.zeros((9, 4)), 600
    for seed in range(draws):
        sheet = draw_sheet(base.with_seed(seed), opening, history)
        assert (sheet.probability == 0.25).all()
        counts[village[sheet.unit], sheet["x"].astype(int)] += 1
    chance = 6 / 9 * 0.25
    assert np.abs(counts / draws - chance).max() < 4 * np.sqrt(chance * (1 - chance) / draws)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 50), min_size=1, max_size=30), st.integers(1, 500), st.integers(0, 1000))
def test_counts_are_within_one_of_their_shares(weights, rows, seed):
    shares = np.array(weights) / sum(weights)
    counts = np.bincount(randomise(shares, rows, np.random.default_rng(seed)), minlength=len(shares))
    assert counts.sum() == rows
    assert (np.abs(counts - shares * rows) < 1).all()


def test_every_row_has_the_stated_chance_of_every_entry():
    shares, rng = np.array([0.1, 0.25, 0.25, 0.25, 0.15]), np.random.default_rng(0)
    draws = np.array([randomise(shares, 3, rng) for _ in range(8000)])
    for row, entry in itertools.product(range(3), range(5)):
        assert (draws[:, row] == entry).mean() == pytest.approx(shares[entry], abs=0.017)
