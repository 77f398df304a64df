import math
from itertools import product

import numpy as np
import pytest

from experiments_app.engine.shapes import paper_example
from tests.engine.studies import X, Z, classic, inside, run, start


def paper(sheet, rng):
    return paper_example(sheet.treatments) + 0.1 * rng.standard_normal(len(sheet))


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


def live_cubes(experiment):
    return [cube for cube in experiment.decision.cubes if cube.in_play]


def test_a_slope_keeps_its_top_five_cubes_in_every_batch():
    # A cube k edges below the top is 0.9kr behind, which passes 4r from k = 5.
    experiment, lowest = start(**classic(200_000, noise=0.1)), []
    for _ in range(7):
        experiment.tell({"y": 0.9 * experiment.ask()["x"]})
        lowest.append(min(cube.start[0] for cube in live_cubes(experiment)))
    assert lowest == [0, 0, 0, 1 - 5 / 8, 1 - 5 / 16, 1 - 5 / 32, 1 - 5 / 64]


def test_a_tilted_plane_keeps_the_triangle_at_its_top_corner():
    # The cube i and j edges from the corner is (0.6i + 0.3j)r behind, which is within 4r while 2i + j ≤ 13.
    experiment = start(factors=[X, Z], **classic(500_000, noise=0.12))
    for _ in range(5):
        experiment.tell({"y": experiment.ask().treatments @ [0.6, 0.3]})
    parents = {tuple(int((1 - stop) * 16) for stop in cube.stop) for cube in live_cubes(experiment)}
    assert parents == {(i, j) for i, j in product(range(16), repeat=2) if 2 * i + j <= 13}
    assert len(live_cubes(experiment)) == 4 * len(parents)


@pytest.mark.parametrize(("factors", "seed"), [(1, 0), (1, 1), (1, 2), (2, 3), (2, 4)])
def test_the_optimum_survives_and_live_points_are_within_sixteen_edges(factors, seed):
    """Lemmas 2 and 3, down to an edge of 1/64, where most of the cone is more than 16r from its peak."""
    rng, noise = np.random.default_rng(seed), 0.01
    peak = rng.random(factors)
    experiment = start(factors=[X, Z][:factors], seed=seed, **classic(1_000_000, noise=noise))
    for edge in 0.5 ** np.arange(7 + (factors == 1)):
        cubes = live_cubes(experiment)
        corners = np.array([[cube.start, cube.stop] for cube in cubes])
        assert np.ptp(corners, axis=1) == pytest.approx(edge)
        assert any(inside(cube.bounds, dict(zip("xz", peak, strict=False))) for cube in cubes)
        assert np.abs(corners - peak).max() <= 16 * edge
        points = experiment.ask().treatments
        experiment.tell({"y": rng.normal(-np.abs(points - peak).max(1), noise)})
