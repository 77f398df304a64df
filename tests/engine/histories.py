"""Histories put together by hand, so that a test chooses who gets what."""

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.decision import Decision
from experiments_app.engine.fitting.cells import reduce_rows
from experiments_app.engine.geometry.partition import Partition
from experiments_app.engine.geometry.space import Space
from experiments_app.engine.inference.appraisal import appraise_study
from experiments_app.engine.sheet import History, Menu, Played, Roster, Sheet

from .studies import document

CONTROL = {"treatment": {"x": -1}}


def designed(**changes):
    return Design.from_dict(document(**changes))


def batch(x, unit=None, arm="adaptive", **outcomes):
    """A row for each of these treatments. Those of -1 are the control."""
    treatments, choice = np.unique(np.reshape(x, (len(x), -1)).astype(float), axis=0, return_inverse=True)
    arms, count = np.where(treatments[:, 0] == -1, "control", arm), len(treatments)
    menu = Menu(treatments, arms, np.full(count, -1), np.full(count, 1 / count))
    sheet = Sheet(("x", "z")[: treatments.shape[1]], menu, choice.ravel(), unit=unit)
    return Played(sheet, {name: np.array(values, dtype=float) for name, values in outcomes.items()})


def roster(count, stratum=None, cluster=None, covariates=()):
    return Roster(stratum, cluster, None, np.reshape(covariates, (-1, count)).T.astype(float))


def cells_of(design, *batches, pilot=None, roster=None):
    return reduce_rows(design, Space.of(design), History(batches, None, roster, pilot), pilot=pilot is not None)


def appraised(design, leader, *batches, **history):
    """The appraisal of a decision that recommends `leader`, among cubes 1/16 wide."""
    space = Space.of(design)
    cubes = Partition.whole(space)
    for along in [*range(space.d)] * 4:
        cubes = cubes.split(np.ones(len(cubes), dtype=bool), along)[0]
    live = np.ones(len(cubes), dtype=bool)
    best, state = space.named(np.array(leader)), {"leader": leader, "theta": None}
    decision = Decision(len(batches), 0, best, False, cubes.record(live=live, was_live=live), state, {})
    return appraise_study(design, space, History(batches, **history), decision, np.random.default_rng(0))
