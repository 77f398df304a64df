import math

import numpy as np
import pytest

from tests.engine.studies import X, Z, classic, run, start


def paper(sheet, rng):
    x = sheet.treatments
    mean = 1 - 0.5 * np.linalg.norm(x - [0.8, 0.7], axis=1) - 0.3 * np.linalg.norm(x - [0.1, 0.1], axis=1)
    return mean + 0.1 * rng.standard_normal(len(x))


def sizes(experiment):
    return [len(played.sheet) for played in experiment.history.batches]


def regret(experiment):
    return sum((0.72341 - played.outcomes["y"]).sum() for played in experiment.history.batches)


def test_the_printed_constants_eliminate_nothing_on_the_papers_example():
    experiment = run(paper, factors=[X, Z], **classic(80_000))
    assert sizes(experiment) == [181, 4 * 723, 16 * 2891, 30_671]
    assert [cube.fate for cube in experiment.decision.cubes] == ["live"] * 64
    assert regret(experiment) == pytest.approx(80_000 * 0.16238, rel=0.02)


def test_the_authors_constants_take_the_papers_six_batches():
    experiment = run(paper, factors=[X, Z], **classic(80_000, preset="authors"))
    assert len(sizes(experiment)) == 6
    assert regret(experiment) == pytest.approx(3073, abs=900)


def test_a_cap_on_batches_ends_with_a_clean_up_that_eliminates_nothing():
    experiment = run(lambda sheet, rng: 5.0 * (sheet["x"] > 0.5) + sheet["x"] ** 8, **classic(5000, max_batches=2))
    first, second = (math.ceil(16 * math.log(5000) / r**2) for r in (1, 0.5))
    assert sizes(experiment) == [first, 2 * second, 5000 - first - 2 * second]
    assert experiment.history.batches[-1].sheet["x"].min() >= 0.5
    assert [cube.fate for cube in experiment.decision.cubes] == ["out", "live", "live"]


@pytest.mark.parametrize(("gap", "fate"), [(6.0, "live"), (6.01, "eliminated")])
def test_a_cube_goes_only_when_more_than_four_edges_behind(gap, fate):
    experiment = start(factors=[{"name": "x", "values": [0, 1]}], **classic(5000, lipschitz=3))
    for _ in range(2):
        experiment.tell({"y": gap * experiment.ask()["x"]})
    assert [cube.fate for cube in experiment.decision.cubes] == [fate, "live"]  # 4 × 3 × 1/2 = 6
