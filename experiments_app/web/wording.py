"""A design, a decision and a report in plain words, claiming no more than the data show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from experiments_app.engine.decision import Decision
from experiments_app.engine.design import Design, Factor, Outcome

from .figures import counted, exact, interval, listed, objective_unit, percent, span, treatment, with_unit

LONGEST_LIST = 12  # longer lists of values or sizes are given by their ends


def describe_design(design: Design) -> dict[str, list[str]]:
    facts = {
        "Vary": [_factor(factor) for factor in design.factors],
        "Measure": [_outcome(outcome) for outcome in design.outcomes],
        "Aim": [f"{design.goal.capitalize()} the average of {design.formula}"],
        "Participants": [_batches(design)],
    }
    if control := design.control:
        facts["Control"] = [f"{percent(control.share)} of each batch gets {treatment(design, control.treatment)}"]
    facts["Narrowing"] = [_rule(design)]
    return facts


def _factor(factor: Factor) -> str:
    scale = ", on a logarithmic scale" if factor.scale == "log" else ""
    if factor.values and len(factor.values) <= LONGEST_LIST:
        return f"{factor.name}: one of {'; '.join(with_unit(exact(v), factor.unit) for v in factor.values)}{scale}"
    reach = span(factor, factor.bounds, factor.unit)
    if factor.values:
        return f"{factor.name}: one of {len(factor.values):,} values from {reach}{scale}"
    return f"{factor.name} from {reach}{f' in steps of {exact(factor.step)}' if factor.step else ''}{scale}"


def _outcome(outcome: Outcome) -> str:
    if outcome.kind == "binary":
        return f"{outcome.name}: yes or no"
    parts = [f"{outcome.name}: a number" + (f" in {outcome.unit}" if outcome.unit else "")]
    limits = {"at least": outcome.low, "at most": outcome.high}
    return ", ".join(parts + [f"{word} {exact(limit)}" for word, limit in limits.items() if limit is not None])


def _batches(design: Design) -> str:
    if not (sizes := design.batches):
        return f"{design.total:,}, in batches that the rule sizes"
    if len(set(sizes)) == 1:
        each = f"{sizes[0]:,}"
    elif len(sizes) > LONGEST_LIST or max(sizes) - min(sizes) == 1:
        each = f"{min(sizes):,} to {max(sizes):,}"
    else:
        each = listed([f"{size:,}" for size in sizes])
    return f"{design.total:,}, in {counted(len(sizes), 'batch', 'batches')}" + (f" of {each}" if sizes[1:] else "")


def _rule(design: Design) -> str:
    rule = design.rule
    if rule.name == "pooled":
        return "Pooled: each sheet draws on all the results so far"
    constants = f"noise {exact(rule.noise or 1)} and Lipschitz constant {exact(rule.lipschitz or 1)}"
    cap = f"; at most {counted(rule.max_batches, 'batch', 'batches')} before the clean-up" if rule.max_batches else ""
    return f"Classic, with {'the authors’ constants' if rule.preset else constants}{cap}"


def describe_decision(design: Design, decision: Decision) -> str:
    if not decision.after:
        return f"The treatments start as {counted(len(decision.cubes), 'cube')}, all of them live."
    fates = Counter(cube.fate for cube in decision.cubes)
    live = [cube for cube in decision.cubes if cube.in_play]
    why = {
        "pooled": "as least likely to hold the best treatment",
        "classic": "for falling too far short of this batch’s best cube",
    }[design.rule.name]
    if fates["eliminated"]:
        sentences = [f"{counted(fates['eliminated'], 'cube was', 'cubes were')} eliminated {why}."]
    else:
        sentences = ["No cube was eliminated."]
    if fates["reinstated"]:
        sentences.append(f"The new results reinstated {counted(fates['reinstated'], 'cube')} eliminated earlier.")
    if any(cube.split for cube in live):
        sentences.append("Cubes were split to look more closely.")
    share = percent(sum(cube.share for cube in live))
    sentences.append(f"That leaves {counted(len(live), 'live cube')}, covering {share} of the treatments.")
    return " ".join(sentences)


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: list[str]
    backed: bool = False  # the data single out this treatment, as opposed to its being a best guess


def judge(design: Design, report: Mapping[str, Any]) -> Verdict:
    """What a report with results allows one to say."""
    if report["control_wins"]:
        return _for_the_control(design, report)
    best, gain = treatment(design, report["best"]), _gain(design, report["gain"], baseline_name(report))
    if report["conclusive"]:
        return Verdict(best, ["The treatments differ, and this one is estimated to be the best.", gain], backed=True)
    guess = f"The best guess is {best}, but another may do as well."
    if report["baseline"] == "control" and report["gain"]["low"] > 0:
        return Verdict("Better than the control, but too flat to tell which is best", [guess, gain])
    unproven = "The results do not show that the treatments differ, which is no proof that they are all alike."
    return Verdict("Too flat to tell", [unproven, guess, gain])


def _for_the_control(design: Design, report: Mapping[str, Any]) -> Verdict:
    rival = report["runner_up"]
    sentences = [
        f"The estimates favour the control, {treatment(design, report['best'])}.",
        f"The best of the other treatments is {treatment(design, rival['treatment'])}.",
        _gain(design, rival["gain"], "the control"),
    ]
    return Verdict("The control does best" if rival["gain"]["high"] < 0 else "No treatment beat the control", sentences)


def _gain(design: Design, gain: Mapping[str, float], baseline: str) -> str:
    text = interval(gain)
    amount = " ".join(filter(None, [text["estimate"], objective_unit(design)]))
    sentence = f"Its gain over {baseline} is {amount} a participant (95% interval {text['low']} to {text['high']})"
    return (
        f"{sentence}, so it is not shown to be better or worse." if gain["low"] <= 0 <= gain["high"] else f"{sentence}."
    )


def baseline_name(report: Mapping[str, Any]) -> str:
    return "the control" if report["baseline"] == "control" else "the average treatment"
