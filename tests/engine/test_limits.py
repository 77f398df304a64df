import math

import numpy as np
import pytest

from experiments_app.engine import Design, limits, shapes
from experiments_app.engine.simulation import simulate, with_normal_noise
from tests.engine.studies import document


def arms_design(arms, batches, seed):
    return Design.from_dict(document(factors=[{"name": "x", "values": list(range(arms))}], batches=batches, seed=seed))


def plays_and_results(design, shape):
    experiment = simulate(design, with_normal_noise(design, shape, 1), np.random.default_rng([design.seed, 5]))
    batches = experiment.history.batches
    return np.concatenate([each.sheet["x"] for each in batches]).astype(int), np.concatenate(
        [each.outcomes["y"] for each in batches]
    )


def test_the_bounds_for_few_batches_follow_their_exponents():
    # With two factors ε is 1/4, so two batches give T^(4/5), and one gives T itself.
    assert limits.least_regret_with_fixed_batches(10**5, 2, 2) == pytest.approx(10**4 / 34.0638, rel=1e-5)
    assert limits.least_regret_with_adaptive_batches(10**5, 2, 2) == pytest.approx(10**4 / 1024)
    assert limits.least_regret_with_adaptive_batches(512, 2, 1) == pytest.approx(2)
    assert limits.balanced_batch_ends(10**5, 2, 2) == pytest.approx([10**4, 10**5])


def test_balanced_batches_all_cost_the_same_in_the_worst_case():
    ends = np.array([1, *limits.balanced_batch_ends(80_000, 3, 4)])
    costs = ends[1:] / ends[:-1] ** (1 / 5)
    assert costs == pytest.approx([limits.least_regret_with_adaptive_batches(80_000, 3, 4) * 256 * 16] * 4)


@pytest.mark.parametrize("factors", [1, 2, 6])
@pytest.mark.parametrize(("participants", "within"), [(100, 2), (3000, 1.5), (10**6, 1.01)])
def test_the_batches_needed_are_the_first_to_come_close_enough(participants, factors, within):
    bounds = [limits.least_regret_with_fixed_batches(participants, factors, batches) for batches in range(1, 60)]
    first = 1 + next(at for at, bound in enumerate(bounds) if bound <= within * bounds[-1])
    assert limits.batches_needed(participants, factors, within) == first


def test_the_classic_guarantee_and_its_finer_form():
    assert limits.classic_guarantee(2**16, 2) == limits.Guarantee(528 * 2**12 * math.log(2**16), 2 / 2**96, 5)
    # On a plain in one factor, stopping at the third edge is best: (1 + 4 + 16) × 256 ln T + 4T.
    assert limits.classic_regret_bound(40_000, [1, 2, 4, 8, 16]) == pytest.approx(5376 * math.log(40_000) + 160_000)
    assert limits.classic_regret_bound(10**9, 2 ** np.arange(20)) < limits.classic_guarantee(10**9, 1).regret


@pytest.mark.parametrize(
    ("shape", "slope"),
    [
        (lambda x: -np.abs(x - 0.5).max(1), 0),
        (lambda x: -((x - 0.5) ** 2).sum(1) / 2, 1),
        (lambda x: -np.abs(x[:, 0] - 0.5), 1),
        (lambda x: 0 * x[:, 0], 2),
    ],
    ids=["cone", "dome", "ridge", "plain"],
)
def test_zooming_numbers_grow_with_the_dimension_of_the_near_best_set(shape, slope):
    numbers = limits.zooming_numbers(shape, factors=2, peak=0, levels=11)
    assert numbers[:5] == [1, 4, 16, 64, 256]
    assert limits.zooming_slope(numbers) == pytest.approx(slope, abs=0.05)


def test_the_divergence_is_the_mean_log_likelihood_ratio_under_an_adaptive_policy():
    true, other = np.array([0, 0.2, 0.9]), np.array([0.6, 0.2, 0.7])
    counts, ratios = [], []
    for seed in range(100):
        arm, y = plays_and_results(arms_design(3, [30, 30, 30], seed), shapes.Arms(true))
        counts.append(np.bincount(arm, minlength=3))
        ratios.append((((y - other[arm]) ** 2 - (y - true[arm]) ** 2) / 2).sum())
    per_play, error = limits.normal_divergence(true, other), np.std(ratios) / np.sqrt(len(ratios))
    assert limits.divergence(np.mean(counts, 0), per_play) == pytest.approx(np.mean(ratios), abs=3 * error)
    assert limits.divergence([30] * 3, per_play) > np.mean(ratios) + 6 * error  # equal play would not do


@pytest.mark.parametrize("distance", [0.1, 1, 3])
def test_no_test_between_two_normals_errs_less_than_the_bound(distance):
    best_test = math.erfc(distance / 2 / math.sqrt(2))  # both error rates, at the midpoint
    bound = limits.least_error_sum(limits.divergence([4], limits.normal_divergence([0], [distance], noise=2)))
    assert bound == pytest.approx(math.exp(-(distance**2) / 2) / 2)
    assert bound < best_test


def test_the_pooled_rule_loses_at_least_the_minimax_bound_on_the_worse_instance():
    def mean_plays(shape):
        studies = [plays_and_results(arms_design(5, [100] * 4, seed), shape)[0] for seed in range(30)]
        return np.bincount(np.concatenate(studies), minlength=5) / len(studies)

    plays = mean_plays(shapes.confusable_arms(400, 5, neglected=1)[0])
    first, second = shapes.confusable_arms(400, 5, neglected=1 + plays[1:].argmin())
    assert sorted(second.means) == pytest.approx([0, 0, 0, 0.05, 0.1])
    worse = max(plays @ (0.05 - first.means), mean_plays(second) @ (0.1 - second.means))
    assert worse >= limits.least_regret_of_arms(400, 5) == pytest.approx(40 / 27)
    with pytest.raises(ValueError, match="two arms"):
        limits.least_regret_of_arms(3, 5)


def test_the_hard_instances_have_the_papers_heights():
    needles = shapes.fixed_batch_needles(factors=1, per_axis=4, tallest=2)
    assert needles(np.array([[0.125], [0.375], [0.625], [0.5]])) * 32 == pytest.approx([6, 5, 7, 4])
    # T = 10^5 with two factors and two batches: the first ends at 10^4, so the edges are 1/2 and 1/20.
    first, last = (shapes.adaptive_batch_needles(10**5, 2, 2, world) for world in (1, 2))
    places = np.array([[1, 1], [1, 0.5], [0, 0]])
    assert first(places) - 0.25 == pytest.approx([0.05 / 16, 0.55 / 16, 0])
    assert last(places) - 0.25 == pytest.approx([0.05 / 16, 0, 0])


@pytest.mark.parametrize(
    "shape", [shapes.fixed_batch_needles(2, 3, 4), shapes.adaptive_batch_needles(5000, 2, 3, 2, 7)]
)
def test_the_hard_instances_are_1_lipschitz(shape):
    rng = np.random.default_rng(0)
    here = rng.choice(shape.tips, 5000) + rng.uniform(-0.03, 0.03, (5000, 2))
    there = here + rng.uniform(-0.003, 0.003, here.shape)
    slopes = np.abs(shape(here) - shape(there)) / np.abs(here - there).max(1)
    assert slopes.max() == pytest.approx(1)
