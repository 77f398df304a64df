"""A small sample of benchmarks/calibration.py. A test fails if its count is implausible at the promised rate."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom

from benchmarks.calibration import check, mean
from benchmarks.calibration_cases import BENCHMARK, FLAT_TOO, STRESSES
from benchmarks.landscapes import SCENARIOS

BAD_LUCK = 0.002  # the chance that a test fails when its rate is exactly as promised
# Nothing is promised after early stopping or of a curve that varies by batch: those are only measured.
PROMISED = {name: case for name, case in STRESSES.items() if not case.stops_early and not case.swings}
FLAT = [BENCHMARK.flattened(), *(PROMISED[name].flattened() for name in FLAT_TOO if name in PROMISED)]


@cache
def sample(case, count):
    return [check(case, number) for number in range(0, 5 * count, 5)]  # a stride that reaches many families


def stressed():
    return [one for case in PROMISED.values() for one in sample(case, 6)]


def plausible(successes, rate):
    return binom.cdf(sum(successes), len(successes), rate) > BAD_LUCK


@pytest.fixture(scope="module")
def benchmark():
    return [check(BENCHMARK, number) for number in range(72)]


def test_the_gain_is_covered_by_an_interval_narrow_enough_to_use(benchmark):
    assert plausible([one.covered for one in benchmark], 0.93)
    assert mean(benchmark).half_width < 0.2


def test_a_small_region_holds_the_optimum(benchmark):
    shares = [one.share for one in benchmark]
    assert plausible([one.held for one in benchmark], 0.92)
    assert np.mean(shares) < 0.35 + 2 * np.std(shares) / np.sqrt(len(shares))


def test_clear_studies_are_conclusive(benchmark):
    clear = [one for number, one in enumerate(benchmark) if BENCHMARK.scenario(number) != SCENARIOS["noisy"]]
    assert plausible([one.conclusive for one in clear], 0.9)


def test_the_plotted_band_holds_the_curve(benchmark):
    assert mean(benchmark).band > 0.93
    assert mean(stressed()).band > 0.93


@pytest.mark.parametrize("case", PROMISED.values(), ids=PROMISED)
def test_no_hard_case_breaks_the_gain_or_the_region(case):
    assert plausible([one.covered for one in sample(case, 6)], 0.88)
    assert plausible([one.held for one in sample(case, 6)], 0.88)


def test_the_hard_cases_together_are_covered():
    assert plausible([one.covered for one in stressed()], 0.93)
    assert plausible([one.held for one in stressed()], 0.92)


def test_flat_surfaces_seldom_yield_a_claim():
    by_case = [[not one.claimed for one in sample(case, 8)] for case in FLAT]
    assert all(plausible(quiet, 0.95) for quiet in by_case)
    assert plausible(np.concatenate(by_case), 0.95)
