"""The pure functions that run a study. The same design, seed and results always give the same answers."""

from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

from .assignment.drawing import draw
from .decision import Decision
from .design import Design
from .geometry.carrying import describe_space
from .geometry.space import Space
from .inference.appraisal import appraise_study
from .inference.details import detail_study
from .report import Appraisal
from .rules import classic, pooled
from .rules.step import NarrowingRule
from .sheet import History, Sheet

ENGINE_VERSION = "1"  # raised whenever the same design, seed and results would give another decision or sheet
VERSIONS = {"engine": ENGINE_VERSION, "numpy": np.__version__, "scipy": scipy.__version__}
RULES: dict[str, NarrowingRule] = {"pooled": pooled, "classic": classic}
_DECIDING, _DRAWING, _APPRAISING, _ENROLLING = range(4)


def decide(design: Design, history: History, after: int) -> Decision:
    """The decision that follows `after` batches; 0 opens the study. The one before may predate an amendment."""
    previous = history.previous
    if after != len(history.batches) or after != (previous.after + 1 if previous else 0):
        raise ValueError(f"The decision after batch {after} needs that many batches and the decision before it.")
    if previous and previous.finished:
        raise ValueError("The study is finished.")
    rule, space, rng = RULES[design.rule.name], Space.of(design), _stream(design, after, _DECIDING)
    with _one_thread():
        step = (
            rule.narrow(design, space, history, previous, rng)
            if previous
            else rule.open_study(design, space, history, rng)
        )
    best, control_wins = None, False
    if step.recommendation:
        control, control_wins = design.control_treatment, step.recommendation.control_wins
        best = space.named(control if control_wins and control is not None else step.recommendation.treatment)
    state = step.state() | {"space": describe_space(space)}
    return Decision(after, step.next_size, best, control_wins, step.cubes, state, dict(VERSIONS))


def draw_sheet(design: Design, decision: Decision, history: History) -> Sheet:
    """The sheet of the batch that this decision planned. Raises Shortfall before anything is randomised."""
    if decision.finished:
        raise ValueError("The study is finished, so it has no further sheet.")
    stream = partial(_stream, design, decision.after)
    return draw(design, RULES[design.rule.name], decision, history, partial(stream, _DRAWING), stream(_ENROLLING))


def appraise(design: Design, history: History, decision: Decision) -> Appraisal:
    """What may be claimed of the decision's recommendation, from a second and more cautious fit."""
    with _one_thread():
        return appraise_study(design, Space.of(design), history, decision, _stream(design, decision.after, _APPRAISING))


def detail(design: Design, history: History, decision: Decision) -> dict[str, Any] | None:
    """What the full report adds to the appraisal, whose random stream it shares so that their fits are the same."""
    with _one_thread():
        return detail_study(design, Space.of(design), history, decision, _stream(design, decision.after, _APPRAISING))


def _stream(design: Design, after: int, purpose: int) -> np.random.Generator:
    if design.seed is None:
        raise ValueError("The design needs a seed: use design.with_seed().")
    return np.random.default_rng(np.random.SeedSequence(design.seed, spawn_key=(after, purpose)))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding the libraries takes longer than a whole decision


def _one_thread() -> AbstractContextManager[object]:
    """Sums come out the same only if they are added in the same order."""
    return _thread_pools().limit(limits=1, user_api="blas")
