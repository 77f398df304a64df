"""What holds for any design and any results."""

import json
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.engine.decision import Decision
from experiments_app.engine.narrowing import appraise
from tests.engine.studies import assert_partition, classic, inside, start

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=50)


@st.composite
def factors(draw):
    low = Decimal(draw(st.sampled_from(["-3", "0", "0.1", "0.007", "25", "1000000"])))
    step = Decimal(draw(st.sampled_from(["0.1", "0.25", "3", "500"])))
    high = low + step * draw(st.sampled_from([1, 2, 7, 30, 5000])) + step * draw(st.sampled_from([0, Decimal("0.5")]))
    ranged = {"low": float(low), "high": float(high)}
    listed = {"values": [float(low + step * k) for k in sorted(draw(st.sets(st.integers(0, 99), min_size=2)))]}
    scale = draw(st.sampled_from(["linear", "log"])) if low > 0 else "linear"
    return draw(st.sampled_from([ranged, ranged | {"step": float(step)}, listed])) | {"scale": scale}


@st.composite
def designs(draw):
    named = [factor | {"name": f"x{k}"} for k, factor in enumerate(draw(st.lists(factors(), min_size=1, max_size=6)))]
    size = st.sampled_from([1, 2, 10, 150])
    pooled = {"batches": draw(st.lists(size, min_size=1, max_size=3))}
    rule = draw(st.sampled_from([pooled, pooled, classic(draw(size), noise=0.1)]))
    control = {"treatment": {factor["name"]: -7 for factor in named}, "share": 0.3}
    return {"factors": named, "control": draw(st.sampled_from([None, control])), **rule}


def assert_deliverable(factor, values):
    for value in set(values):
        assert value in factor.values if factor.values else factor.low <= value <= factor.high
        if factor.step:
            assert (Decimal(str(value)) - Decimal(str(factor.low))) % Decimal(str(factor.step)) == 0


def assert_equal_play(design, decision, sheet):
    live = [index for index, cube in enumerate(decision.cubes) if cube.in_play]
    control = design.control.share if design.control else 0
    shares = dict.fromkeys(live, (1 - control) / len(live)) | {-1: control}
    cube = sheet.menu.cube[sheet.choice]
    assert sheet.probability.tolist() == pytest.approx([shares[index] for index in cube])
    assert all(abs((cube == index).sum() - share * len(sheet)) < 1 for index, share in shares.items())
    for index, treatment in zip(cube[cube >= 0], sheet.treatments[cube >= 0], strict=True):
        assert inside(decision.cubes[index].bounds, dict(zip(sheet.factors, treatment, strict=True)))


@seeded
@given(designs(), st.sampled_from([0, 0.01, 5]), st.sampled_from([0, 0.5]), st.integers(0, 1000))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_study_is_deliverable_evenly_played_and_storable(changes, noise, missing, seed):
    experiment, rng = start(seed=seed, **changes), np.random.default_rng(seed)
    design = experiment.design
    while not experiment.finished:
        sheet = experiment.ask()
        assert_equal_play(design, experiment.decision, sheet)
        for factor in design.factors:
            assert_deliverable(factor, sheet[factor.name][sheet.arm == "adaptive"].tolist())
        y = np.sin(3 * sheet["x0"] / np.ptp(design.factors[0].bounds)) + noise * rng.standard_normal(len(sheet))
        experiment.tell({"y": np.where(rng.random(len(sheet)) < missing, np.nan, y)})
        decision = experiment.decision
        assert_partition(decision.cubes)
        assert Decision.from_dict(json.loads(json.dumps(decision.to_dict(), allow_nan=False))) == decision
    appraisal = vars(appraise(design, experiment.history, decision))
    assert json.loads(json.dumps(appraisal, allow_nan=False)) == appraisal
    if decision.best and not decision.control_wins:
        for factor in design.factors:
            assert_deliverable(factor, [decision.best[factor.name]])
        assert any(inside(cube, decision.best) for cube in appraisal["report"]["region"])
