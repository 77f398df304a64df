"""Changes of plan: what is allowed, and how the cubes follow."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.engine import DesignError
from experiments_app.engine.amendment import check_amendment, describe_changes, resized, stopped

from .histories import designed
from .studies import X, Z, assert_partition, classic, hill, inside, run, start

CONTROL = {"treatment": {"x": 0}}
RULES = [{}, classic(900, preset="authors")]


def play(study, peak=0.3):
    sheet = study.ask()
    study.tell({"y": hill(peak)(sheet, np.random.default_rng(len(study.history.batches)))})
    return sheet


@pytest.mark.parametrize(
    ("changes", "path"),
    [
        ({"seed": 2}, "seed"),
        ({"objective": {"goal": "minimise"}}, "objective"),
        ({"control": CONTROL}, "control"),
        ({"factors": [X, Z]}, "factors"),
        ({"factors": [X | {"unit": "kg"}]}, "factors.0.unit"),
        ({"outcomes": [{"name": "y", "kind": "binary"}]}, "outcomes.0.kind"),
        ({"batches": [200, 100, 200]}, "batches.1"),
        ({"batches": [200]}, "batches"),
        ({"roster": {"id": "id"}}, "roster"),
        (classic(600), "rule"),
    ],
)
def test_what_the_issued_sheets_rest_on_cannot_change(changes, path):
    with pytest.raises(DesignError) as raised:
        check_amendment(designed(), designed(**changes), 2)
    assert list(raised.value.errors) == [path]


def test_nothing_follows_an_issued_confirmation():
    old, new = (designed(control=CONTROL, confirmation=50, batches=sizes) for sizes in ([200], [200, 200]))
    check_amendment(old, new, 1)
    with pytest.raises(DesignError, match="frozen"):
        check_amendment(old, new, 2)


def test_changes_read_as_sentences():
    new = designed(
        batches=[200, 1500], factors=[X | {"high": 2, "step": 0.5}], constraints=["x <= 1.5"], menu={"most": 4}
    )
    assert describe_changes(designed(), new) == [
        "Batch 2 changed from 200 participants to 1,500 participants.",
        "Batch 3 was dropped: it was 200 participants.",
        "The range of x changed from [0 to 1] to [0 to 2 in steps of 0.5].",
        "The cap on treatments in a batch was added: 4.",
        "The constraint x <= 1.5 was added.",
    ]


def test_stopping_and_resizing_count_clusters_and_mind_the_confirmation():
    old = designed(roster={"id": "id", "cluster": "village"}, batches=[10, 10], control=CONTROL, confirmation=8)
    assert stopped(old, [314]).sizes == (10,)
    assert resized(old, [314], 7).sizes == (10, 7, 8)
    assert resized(old, [314, 271], 4).sizes == (10, 10, 4)
    assert stopped(old, [314, 271, 99]) == old


@pytest.mark.parametrize("rule", RULES)
def test_a_study_can_be_resized_and_stopped_with_a_sheet_out(rule):
    study = start(**rule)
    sizes = [len(play(study))]
    study.amend(resized(study.design, sizes, 77))
    assert len(study.ask()) == 77
    study.amend(stopped(study.design, [*sizes, 77]))
    play(study)
    assert study.finished


def test_a_finished_study_can_take_another_batch():
    study = run(hill())
    study.amend(designed(batches=[200, 200, 200, 90]))
    assert np.abs(play(study)["x"] - 0.3).max() < 0.2
    assert study.finished


@pytest.mark.parametrize("rule", [*RULES, {"menu": {"most": 3}}])
@pytest.mark.parametrize("before", [{"factors": [X | {"high": 0.7}]}, {"constraints": ["x <= 0.7"]}])
def test_new_ground_is_played_even_if_it_looks_poor(before, rule):
    study = start(**before, **rule)
    play(study), play(study)
    study.amend(designed(**rule))
    assert study.ask()["x"].max() > 0.7


def test_widening_finds_an_optimum_beyond_the_old_edge():
    study = start(batches=[200] * 4)
    play(study, 1.4)
    study.amend(designed(batches=[200] * 4, factors=[X | {"high": 2}]))
    while not study.finished:
        play(study, 1.4)
    assert study.best()["x"] == pytest.approx(1.4, abs=0.06)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("after", [{"factors": [X | {"low": 0.8}]}, {"constraints": ["x >= 0.8"]}])
def test_ruling_out_every_live_cube_moves_the_study_to_what_is_left(after, rule):
    study = start(**rule)
    play(study), play(study)
    study.amend(designed(**after, **rule))
    assert play(study)["x"].min() >= 0.8
    assert study.best()["x"] >= 0.8


RANGES = st.builds(
    lambda low, width, step: {"low": low / 10, "high": (low + width) / 10, **step},
    st.integers(1, 20),
    st.integers(5, 20),
    st.sampled_from([{}, {"step": 0.1}, {"step": 0.25}]),
) | st.just({"values": [0.2, 0.5, 1.5]})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.tuples(RANGES, RANGES), st.tuples(RANGES, RANGES), st.sampled_from(["linear", "log"]))
def test_carried_cubes_tile_the_new_space(before, after, scale):
    old, new = ([{"name": "x", "scale": scale} | x, {"name": "z"} | z] for x, z in (before, after))
    study = start(factors=old)
    play(study)
    study.amend(designed(factors=new))
    cubes, sheet = study.decision.cubes, study.ask()
    assert_partition(cubes)
    for treatment, cube in zip(sheet.menu.treatments, sheet.menu.cube, strict=True):
        assert inside(cubes[cube].bounds, dict(zip("xz", treatment, strict=True)))
