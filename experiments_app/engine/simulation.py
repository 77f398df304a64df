"""Whole studies, run on simulated results."""

from collections.abc import Callable, Mapping

import numpy as np

from .design import Design
from .experiment import Experiment
from .geometry.space import Space
from .shapes import Shape
from .sheet import Sheet

Responder = Callable[[Sheet, np.random.Generator], Mapping[str, np.ndarray]]


def simulate(design: Design, respond: Responder, rng: np.random.Generator) -> Experiment:
    experiment = Experiment(design)
    while not experiment.finished:
        experiment.tell(respond(experiment.ask(), rng))
    return experiment


def with_normal_noise(design: Design, shape: Shape, noise: float) -> Responder:
    """Answers the design's first outcome with the shape, stretched over its factors' ranges."""
    space, outcome = Space(design.factors), design.outcomes[0].name
    return lambda sheet, rng: {outcome: shape(space.unit(sheet.treatments)) + noise * rng.standard_normal(len(sheet))}
