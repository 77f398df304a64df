"""Rows to cells, with what a roster and a design's other settings add."""

import numpy as np
import pytest

from experiments_app.engine.sheet import Pilot

from .histories import CONTROL, batch, cells_of, designed, roster

LEVELS = np.linspace(0, 1, 6)
BLOCKED = designed(roster={"id": "plot", "stratum": "block"})
BASELINE = designed(roster={"id": "plot", "covariates": ["before"]})
REUSED = designed(roster={"id": "plot", "reusable": True})


def means(cells):
    return cells.objective(cells.mean)


def slope(cells):
    """The least-squares slope of the last batch's means, and the variance that the cells claim for it."""
    last = cells.batch == cells.batch.max()
    x = cells.points[last, 0] - cells.points[last, 0].mean()
    weights = x / (x @ x)
    return weights @ means(cells)[last], weights**2 @ cells.variance[last] * cells.scale**2


def with_covariate(rng, blank=0.0):
    x, before = rng.permutation(np.repeat(LEVELS, 40)), rng.standard_normal(240)
    played = batch(x, np.arange(240), y=3 * x + before + rng.standard_normal(240))
    known = np.where(rng.random(240) < blank, np.nan, 500 + 100 * before)
    return cells_of(BASELINE, played, roster=roster(240, covariates=[known]))


def in_blocks(rng, size, sd, levels=LEVELS, count=240):
    block = np.arange(count) // size
    x = np.concatenate([rng.permutation(levels) for _ in range(count // len(levels))])
    played = batch(x, np.arange(count), y=3 * x + sd * rng.standard_normal(count)[block] + rng.standard_normal(count))
    return cells_of(BLOCKED, played, roster=roster(count, block))


def reused(rng):
    own, dealt = 3 * rng.standard_normal(120), [rng.permutation(np.repeat(LEVELS, 20)) for _ in range(3)]
    batches = [batch(x, np.arange(120), y=3 * x + own + rng.normal(5 * k, size=120)) for k, x in enumerate(dealt)]
    return cells_of(REUSED, *batches, roster=roster(120))


# The last figure is the variance that theory gives one result, where the noise alone has 1.
@pytest.mark.parametrize(
    ("study", "results", "variance"),
    [
        pytest.param(with_covariate, 240, 1, id="a covariate that explains half"),
        pytest.param(lambda rng: with_covariate(rng, 0.2), 240, 1.2, id="blank for a fifth"),
        pytest.param(lambda rng: in_blocks(rng, 6, 3), 240, 1, id="complete blocks"),
        pytest.param(lambda rng: in_blocks(rng, 2, 3), 240, 5 / 3, id="pairs"),
        pytest.param(lambda rng: in_blocks(rng, 2, 0), 240, 1, id="pairs that do not matter"),
        pytest.param(reused, 120, 1.5, id="reusable units"),
    ],
)
def test_an_adjusted_effect_is_unbiased_and_as_precise_as_theory_and_the_cells_say(study, results, variance):
    slopes, claimed = np.transpose([slope(study(np.random.default_rng(seed))) for seed in range(60)])
    expected = variance / results / LEVELS.var()
    assert slopes.mean() == pytest.approx(3, abs=3 * np.sqrt(expected / 60))
    assert claimed.mean() == pytest.approx(expected, rel=0.12)
    assert slopes.var() == pytest.approx(expected, rel=0.5)  # 60 studies give a variance to about 18%


def test_blocks_do_not_absorb_the_effect_of_treatments_that_are_never_repeated():
    levels = np.linspace(0, 1, 48)
    slopes = [slope(in_blocks(np.random.default_rng(seed), 4, 3, levels, 48))[0] for seed in range(100)]
    assert np.mean(slopes) == pytest.approx(3, abs=0.2)
    assert np.var(slopes) < 10 / 48 / levels.var() / 4  # a quarter of what ignoring the blocks would give


def test_strata_that_met_better_treatments_are_not_credited_with_them():
    early, late = np.tile(LEVELS, 10), np.tile(LEVELS[4:], 30)
    stratum = np.r_[np.arange(60) // 48, np.arange(60) // 12 > 0]
    batches = (
        batch(x, unit, y=10 * x + stratum[unit]) for x, unit in ((early, np.arange(60)), (late, 60 + np.arange(60)))
    )
    cells = cells_of(BLOCKED, *batches, roster=roster(120, stratum))
    np.testing.assert_allclose(means(cells), 10 * cells.points[:, 0] + 0.5, atol=1e-3)


def test_more_covariates_than_results_leave_finite_cells():
    rng, names = np.random.default_rng(0), [f"c{k}" for k in range(20)]
    played = batch(LEVELS, np.arange(6), y=rng.random(6))
    covariates = [np.full(6, np.nan), np.ones(6), *rng.random((18, 6))]
    cells = cells_of(
        designed(roster={"id": "plot", "covariates": names}), played, roster=roster(6, None, None, covariates)
    )
    assert np.isfinite([cells.mean, cells.variance]).all()
    assert 1 <= cells.freedom < 3


def test_every_cluster_counts_once_whatever_its_size():
    village = np.array([0, 0, 0, 0, 1, 2, 2, 3, 4])
    played = batch([0, 0, 0, 0, 0, 1, 1, 1, 1], np.arange(9), y=[1, 2, 3, np.nan, 10, 4, 6, np.nan, 9])
    design = designed(roster={"id": "household", "cluster": "village"})
    cells = cells_of(design, played, roster=roster(9, cluster=village))
    assert (cells.count.tolist(), cells.rows) == ([2, 2], 7)
    assert means(cells) == pytest.approx([(2 + 10) / 2, (5 + 9) / 2])


def test_skipped_questions_count_as_zero_and_extremes_are_winsorised():
    outcomes = [{"name": "y", "zero_when": "bought", "winsorise": {"high": 10}}, {"name": "bought", "kind": "binary"}]
    played = batch([0, 0, 0, 1, 1], y=[np.nan, 4, np.nan, 1000, 2], bought=[0, 1, 1, 1, 1])
    assert means(cells_of(designed(outcomes=outcomes), played)) == pytest.approx([2, 6])


def test_a_pilot_is_a_batch_numbered_before_the_first():
    design, pilot = designed(control=CONTROL), Pilot(np.array([[0.2], [-1], [0.2]]), {"y": np.array([1.0, 7, 3])})
    alone, both = cells_of(design, pilot=pilot), cells_of(design, batch([0.5], y=[4]), pilot=pilot)
    assert (alone.batch.tolist(), both.batch.tolist()) == ([-1, -1], [-1, -1, 0])
    assert both.control.tolist() == [True, False, False]
    assert means(both) == pytest.approx([7, 2, 4])


def test_results_just_outside_a_narrowed_range_count_and_distant_ones_do_not():
    cells = cells_of(designed(), batch([0.5, 1.1, 3, 3], y=[1, 2, 3, np.nan]))
    assert (cells.points[:, 0].tolist(), cells.rows, cells.distant) == ([0.5, 1.1], 2, 1)
