"""Simulated studies turned into answers, each with its simulation error."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..design import Design
from .guess import Guess
from .plans import Plan, is_growing, plans_for

METHODS = ("adaptive", "equal_best_arm", "equal_smooth")
SHARES = ("within_tolerance", "conclusive", "power", "unsafe", "cut_short")
AMOUNTS = ("gap", "gap_share", "detectable_gain", "earned", "cost", "weeks", "enrolled")

LEAST_PAIRS = 10  # fewer studies say too little of their own error to judge by
CLEAR = 2.1  # standard errors: the t distribution's two-sided 5% at 20 studies
CLEAR_AMONG_PLANS = 2.5  # more, since the luckiest of several plans is the one that is looked at
LEARNS = 0.5  # a plan that is conclusive less often than this cannot be said to learn
NEAR_UNLIMITED = 1.1  # the factor within which a bound counts as near that of unlimited batches
ERROR_RATE = 0.05  # at which two treatments count as told apart

Studies = dict[int, Mapping[str, Any]]  # by number, which fixes the truth


def summarise(design: Design, guess: Guess, results: Sequence[Mapping[str, Any]]) -> dict[str, Any] | None:
    """Of any of the chunks, in any order. None if there are none."""
    by_plan: dict[int, Studies] = defaultdict(dict)
    for result in sorted(results, key=lambda result: (result["plan"], result["first"])):
        by_plan[result["plan"]] |= dict(enumerate(result["studies"], result["first"]))
    if not by_plan:
        return None
    own = by_plan[0]
    plans = [_plan(plan, by_plan[index]) for index, plan in enumerate(plans_for(design, guess))]
    advantage = _advantage(design, (own, "adaptive"), (own, "equal_smooth"), CLEAR)
    suggested = _suggested(design, plans, by_plan)
    return {
        "studies": len(own),
        "methods": {method: _measures(own, method) for method in METHODS},
        "helps": _is_better(advantage) if advantage else None,
        "advantage": advantage,
        "plans": plans,
        "suggested": suggested,
        "suggested_lead": _lead(design, by_plan, suggested) if suggested else None,
        "limits": _limits(design, guess, own),
    }


def _mean(values: Sequence[float | None], *, share: bool = False) -> tuple[float | None, float | None]:
    """With its standard error. A share's allows for two more studies each way, so that 20 of 20 is not certainty."""
    known = np.array([value for value in values if value is not None], dtype=float)
    if len(known) < 2:
        return (float(known[0]) if len(known) else None), None
    padded = np.r_[known, 0, 0, 1, 1] if share else known
    return float(known.mean()), float(padded.std(ddof=1) / math.sqrt(len(padded)))


def _measures(studies: Studies, method: str) -> dict[str, float | None]:
    measures = {}
    for key in (*SHARES, *AMOUNTS):
        values = [study[method].get(key) for study in studies.values()]
        measures[key], measures[f"{key}_error"] = _mean(values, share=key in SHARES)
    return measures


def _plan(plan: Plan, studies: Studies) -> dict[str, Any]:
    return {
        "label": plan.label,
        "changes": plan.changes,
        "participants": plan.design.total,
        "batches": plan.design.planned_batches,
        "growing": is_growing(plan.design),
        "current": not plan.changes,
        "studies": len(studies),
        **_measures(studies, "adaptive"),
    }


def _advantage(
    design: Design, one: tuple[Studies, str], other: tuple[Studies, str], errors: float
) -> dict[str, Any] | None:
    """How much better one method did on the same truths. A verdict is 1 or -1 beyond simulation error, or else 0."""
    pairs = [(study[one[1]], other[0][number][other[1]]) for number, study in one[0].items() if number in other[0]]
    found = {}
    for key, sign in (("gap", -1), ("earned", design.sign), ("conclusive", 1)):
        leads = [sign * (a[key] - b[key]) for a, b in pairs if None not in (a.get(key), b.get(key))]
        lead, error = _mean(leads)
        if len(leads) < LEAST_PAIRS or lead is None or error is None:
            return None
        found[key] = {"estimate": lead, "error": error, "verdict": int(np.sign(lead)) * (abs(lead) > errors * error)}
    return found


def _lead(design: Design, by_plan: Mapping[int, Studies], plan: int) -> dict[str, Any] | None:
    """Of another plan over the design itself."""
    return _advantage(design, (by_plan[plan], "adaptive"), (by_plan[0], "adaptive"), CLEAR_AMONG_PLANS)


def _is_better(advantage: Mapping[str, Any]) -> bool:
    """In its recommendation or, failing a difference there, for its participants."""
    return bool((advantage["gap"]["verdict"] or advantage["earned"]["verdict"]) > 0)


def _suggested(design: Design, plans: list[dict[str, Any]], by_plan: Mapping[int, Studies]) -> int | None:
    """The design stands unless a plan of its size is clearly better, or none of its size learns and a larger does."""
    leads = {}
    for index in range(1, len(plans)):
        lead = _lead(design, by_plan, index)
        if lead is None:
            return None
        leads[index] = lead
    same = [index for index, plan in enumerate(plans) if plan["participants"] == design.total]
    learning = [index for index, plan in enumerate(plans) if (plan["conclusive"] or 0) >= LEARNS]
    larger = [index for index in learning if plans[index]["participants"] > design.total]
    if larger and not set(same) & set(learning):
        return larger[0]
    # A gain for participants is no reason to accept a recommendation that looks worse, or fewer clear results.
    better = [k for k in same[1:] if _is_better(leads[k]) and leads[k]["gap"]["estimate"] >= -leads[k]["gap"]["error"]]
    better = [k for k in better if leads[k]["conclusive"]["verdict"] >= 0]
    return max(better, key=lambda k: (leads[k]["gap"]["verdict"], leads[k]["earned"]["estimate"]), default=0)


def _limits(design: Design, guess: Guess, studies: Studies) -> dict[str, Any]:
    """Two treatments, one better by some amount, against the same two swapped: no answer says more than one there."""
    tolerance = guess.tolerance_for(design)
    noise, answers = (_mean([study[key] for study in studies.values()])[0] for key in ("noise", "answers"))
    least = error = None
    if noise and answers:
        least = noise * math.sqrt(-2 * math.log(4 * ERROR_RATE) / answers)
        if tolerance:
            divergence = limits.divergence(answers, limits.normal_divergence(tolerance, 0, noise))
            error = limits.least_error_sum(divergence) / 2
    return {
        "batches_worth_having": limits.batches_needed(design.total, len(design.factors), NEAR_UNLIMITED),
        "noise": noise,
        "answers": answers,
        "least_difference": least,
        "tolerance": tolerance,
        "least_error": error,
        "too_small": None if error is None else error > ERROR_RATE,
    }
