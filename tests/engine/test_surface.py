"""The fast fit, checked against the slow and obvious way to get the same numbers."""

import numpy as np
import pytest

from experiments_app.engine.fitting.cells import reduce_rows
from experiments_app.engine.fitting.evidence import gather
from experiments_app.engine.fitting.grouping import group_points
from experiments_app.engine.fitting.process import LEVEL_VARIANCE, Process
from experiments_app.engine.fitting.surface import CAUTIOUS, STEEP_ENDED, STEERING, TRENDING
from experiments_app.engine.geometry.space import Space
from tests.engine.studies import X, Z, hill, run

THETA = np.log([0.4, 0.9, 0.7, 0.3, 1.1])


def cells_of(experiment):
    return reduce_rows(experiment.design, Space(experiment.design.factors), experiment.history)


@pytest.fixture(scope="module")
def cells():
    factors = [X | {"step": 0.1}, Z | {"step": 0.25}]
    return cells_of(run(hill(noise=1), factors=factors, control={"treatment": {"x": 0, "z": 0}}))


@pytest.mark.parametrize("belief", [STEERING, TRENDING, STEEP_ENDED, CAUTIOUS])
def test_the_gradient_matches_finite_differences(cells, belief):
    def height(theta):
        return Process(gather(cells), belief, theta).log_likelihood

    expected = [(height(THETA + step) - height(THETA - step)) / 2e-5 for step in 1e-5 * np.eye(5)]
    assert Process(gather(cells), belief, THETA).slope()[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("belief", [TRENDING, STEEP_ENDED, CAUTIOUS])
def test_the_shortcuts_agree_with_the_joint_posterior(cells, belief):
    process, points = Process(gather(cells), belief, THETA), np.random.default_rng(0).random((9, 2))
    mean, covariance = process.joint(points)
    variance = covariance.diagonal()
    assert process.mean(points) == pytest.approx(mean[:-1])
    assert process.marginal(points)[1] == pytest.approx(variance, abs=1e-6)
    assert process.against_first(points)[1] == pytest.approx(
        (variance + variance[0] - 2 * covariance[0])[:-1], abs=1e-6
    )


def test_gathering_cells_into_sites_loses_nothing(cells):
    evidence, asked = gather(cells), np.array([[0.33, 0.2], [0.9, 0.6]])
    points, control = np.vstack([cells.points, asked, [0, 0]]), np.r_[cells.control, False, False, True]
    batches = np.vstack([np.eye(3)[cells.batch], np.full((3, 3), 1 / 3)])
    distance = np.linalg.norm((points[:, None] - points) / [0.4, 0.9], axis=2)
    prior = 0.7**2 * np.exp(-distance) * np.outer(~control, ~control) + 0.3**2 * batches @ batches.T
    prior += LEVEL_VARIANCE * (control[:, None] == control)
    centre = control * evidence.value[len(evidence.sites)]
    gain = np.linalg.solve(prior[:-3, :-3] + np.diag(1.1**2 * cells.variance), prior[:-3, -3:]).T

    mean, covariance = Process(evidence, CAUTIOUS, THETA).joint(asked)
    assert len(evidence.value) < len(cells.mean)
    assert mean == pytest.approx(centre[-3:] + gain @ (cells.mean - centre[:-3]), abs=1e-6)
    assert covariance == pytest.approx(prior[-3:, -3:] - gain @ prior[:-3, -3:], abs=1e-6)


def test_noise_that_grows_with_the_treatment_is_learnt():
    cells = cells_of(run(lambda sheet, rng: (1 + 2 * sheet["x"]) * rng.standard_normal(len(sheet)), batches=[8000]))
    sd = np.sqrt(cells.variance * cells.count) * cells.scale
    assert sd == pytest.approx(1 + 2 * cells.points[:, 0], rel=0.3)


def test_too_many_points_are_pooled_with_their_neighbours():
    points = np.random.default_rng(0).random((3000, 2))
    group = group_points(points, np.ones(3000), most=100)
    assert set(group) == set(range(100))
    assert max(np.ptp(points[group == k], axis=0).max() for k in range(100)) < 0.3
