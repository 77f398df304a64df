"""A small sample of the calibration cases with rosters and guardrails, and of benchmarks/calibration_review.py."""

import numpy as np
import pytest

from benchmarks.calibration import mean
from benchmarks.calibration_field import FIELD_CASES
from benchmarks.calibration_review import CLEAN, FAULTS, caught, held

from .test_claims import plausible, sample


@pytest.mark.parametrize("name", FIELD_CASES)
def test_the_gain_and_the_region_hold_in_the_field(name):
    checks = sample(FIELD_CASES[name], 24 if "clusters" in name else 8)
    assert plausible([one.covered for one in checks], 0.93)
    assert plausible([one.held for one in checks], 0.92)
    assert plausible([not one.unsafe for one in checks], 0.95)
    assert mean(checks).half_width < 1


def test_few_clean_batches_are_held():
    by_case = [np.logical_not(held(case, 4)) for case in CLEAN.values()]
    assert all(plausible(passed, 0.95) for passed in by_case)
    assert np.concatenate(by_case).mean() >= 0.95


@pytest.mark.parametrize("fault", ["One 999999", "All × 100", "All ÷ 100"])
@pytest.mark.parametrize("case", ["Lognormal", "120 clusters"])
def test_gross_faults_are_caught(case, fault):
    assert all(caught(CLEAN[case], 4, *FAULTS[fault]))
