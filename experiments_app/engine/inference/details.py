"""What the full report adds to the appraisal: further curves, estimates that need no model, and a referee's tables."""

from typing import Any

import numpy as np

from ..decision import Decision
from ..design import Design
from ..fitting.cells import objective_of, reduce_rows
from ..fitting.evidence import MAX_SITES
from ..fitting.grouping import group_means, group_points
from ..fitting.recommendation import steering_surface
from ..fitting.surface import Surface
from ..geometry.space import Space
from ..sheet import History
from .attrition import gain_bounds
from .cautious import CautiousFit, cautious_guardrail, fit_cautiously, interval, over_average
from .model_free import ESTIMATOR, against_control, contrasts
from .picture import Curves
from .seasons import batch_curves, disagreement
from .surfaces import MAX_SURFACES, fit_curves, tabulate, wanted_surfaces
from .tables import Groups, flow


def detail_study(
    design: Design, space: Space, history: History, decision: Decision, rng: np.random.Generator
) -> dict[str, Any] | None:
    cells = reduce_rows(design, space, history)
    if cells is None or decision.best is None:
        return None
    leader, theta = np.array(decision.state["leader"]), decision.state["theta"]
    guard, fit = cautious_guardrail(design, space, history, rng), fit_cautiously(cells, theta, rng)
    objective = Curves(steering_surface(cells, theta, rng), fit.likeliest, space, cells)
    wanted, names = wanted_surfaces(design), [outcome.name for outcome in design.outcomes]
    terms = {
        term: curves
        for term in wanted[:MAX_SURFACES]
        if (curves := objective if term == design.formula else fit_curves(design, term, space, history, rng))
    }
    missing, groups = [np.isnan(objective_of(design, played)) for played in history.batches], Groups(space, history)
    return {
        "outcomes": {name: terms[name].picture(leader) for name in names if name in terms and name != design.formula},
        "outcomes_not_drawn": [name for name in names if name in wanted[MAX_SURFACES:]],
        "batch_curves": batch_curves(fit, space, leader),
        "disagreement": disagreement(fit),
        "participants_gain": _participants_gain(fit, objective.estimate, space, design.sign),
        "against_control": against_control(design, history),
        "contrasts": contrasts(design, space, history),
        "estimator": ESTIMATOR,
        "flow": flow(design, history, missing),
        "balance": groups.balance(design.roster.covariates if design.roster else ()),
        "attrition": groups.attrition(missing) | {"bounds": gain_bounds(design, space, history, fit, leader, missing)},
        "what_if": tabulate(design, decision, objective, terms, guard),
    }


def _participants_gain(fit: CautiousFit, plotted: Surface, space: Space, sign: int) -> dict[str, float]:
    """Against a trial that kept the same controls, and spread everybody else evenly over the allowed treatments.

    Such a trial would play the ends of the ranges, which this one hardly saw and the cautious fits tend to flatter. So
    the interval also takes in that of the plotted fit, which expects them to be poor.
    """
    cells = fit.cells
    points, count = cells.points[~cells.control], cells.count[~cells.control]
    group, treated = group_points(points, count, MAX_SITES), count.sum() / cells.count.sum()
    mixture = group_means(points, count, group), np.bincount(group, count) / count.sum()
    leads = (over_average(surface, space, *mixture) for surface in (fit.surface, plotted))
    gain, other = (interval(abs(cells.scale) * treated * lead, treated * sd, cells) for lead, sd in leads)
    gain |= {"low": min(gain["low"], other["low"]), "high": max(gain["high"], other["high"])}
    earned = float(cells.objective(np.average(cells.mean, weights=cells.count)))
    return {"earned": earned, "equal_arms": earned - sign * gain["estimate"], **gain}
