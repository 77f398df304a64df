"""A small sample of benchmarks/calibration_details.py."""

from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from benchmarks.calibration_details import CASES, checks, finished

from .test_claims import plausible

SAMPLED = {"A shift per batch": 12, "Binary, 2%": 4, "120 clusters, strata, 15% missing": 8}


@cache
def found():
    columns = defaultdict(list)
    for name, count in SAMPLED.items():
        for number in range(0, 5 * count, 5):
            for column, value in checks(finished(CASES[name], number)):
                columns[column].append(value)
    return columns


@pytest.mark.parametrize("column", ["Against control", "Contrasts", "Participants' gain"])
def test_intervals_hold_the_truth_after_adaptive_assignment(column):
    assert len(found()[column]) >= sum(SAMPLED.values())
    assert plausible(found()[column], 0.93)


@pytest.mark.parametrize("column", ["Objective's band", "Outcome's band", "Batches' bands"])
def test_bands_hold_the_truth_point_by_point(column):
    assert np.mean(found()[column]) >= 0.93


@pytest.mark.parametrize("column", ["Flagged", "… wrongly"])
def test_false_alarms_and_false_assurances_are_rare(column):
    assert plausible(np.logical_not(found()[column]), 0.95)
