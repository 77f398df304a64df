"""Whole studies, run on simulated results."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from .amendment import resized
from .design import Design, DesignError
from .experiment import Experiment
from .geometry.space import Space
from .shapes import Shape
from .sheet import Pilot, Roster, Sheet, Shortfall

Responder = Callable[[Sheet, np.random.Generator], Mapping[str, np.ndarray]]


def simulate(
    design: Design,
    respond: Responder,
    rng: np.random.Generator,
    roster: Roster | None = None,
    pilot: Pilot | None = None,
) -> Experiment:
    """A batch that is short of money or units is cut to the largest that can be drawn. If none can, the study ends."""
    experiment, sizes = Experiment(design, pilot=pilot), list[int]()
    experiment.history = replace(experiment.history, roster=roster)
    while not experiment.finished:
        try:
            sheet = experiment.ask()
        except Shortfall as shortfall:
            if not shortfall.largest:
                break
            try:
                experiment.amend(resized(experiment.design, sizes, shortfall.largest))
            except DesignError:  # a later batch is too small for its replicates
                break
        else:
            experiment.tell(respond(sheet, rng))
            sizes.append(len(sheet))
    return experiment


def with_normal_noise(design: Design, shape: Shape, noise: float) -> Responder:
    """Answers the design's first outcome with the shape, stretched over its factors' ranges."""
    space, outcome = Space(design.factors), design.outcomes[0].name
    return lambda sheet, rng: {outcome: shape(space.unit(sheet.treatments)) + noise * rng.standard_normal(len(sheet))}
