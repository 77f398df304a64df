"""A decision and a report in plain words, claiming no more than the data show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from experiments_app.engine.decision import Decision
from experiments_app.engine.design import Design

from .figures import counted, interval, objective_unit, percent, treatment


def describe_decision(design: Design, decision: Decision) -> str:
    if not decision.after:
        count = sum(cube.in_play for cube in decision.cubes)
        share = "all" if count == len(decision.cubes) else f"{count:,}"
        return f"The treatments start as {counted(len(decision.cubes), 'cube')}, {share} of them live."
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
    if fates["forbidden"]:
        sentences.append(f"{counted(fates['forbidden'], 'cube is', 'cubes are')} forbidden by the design.")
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
    verdict = _confirmed(design, report) if report["confirmation"] else _estimated(design, report)
    guardrail = report["guardrail"]
    if not guardrail or guardrail["shown"]:
        return verdict
    if guardrail["any"]:
        doubt = f"It is not shown to meet the guardrail, {guardrail['formula']}."
        return Verdict(verdict.headline, [*verdict.sentences, doubt], verdict.backed)
    cause = (
        "There are too few results to say what keeps"
        if guardrail["estimate"] is None
        else "No treatment is estimated to keep"
    )
    sentences = [
        f"{cause} to {guardrail['formula']}, so none is recommended.",
        f"The figures below are for {treatment(design, report['best'])}.",
    ]
    return Verdict("No treatment is shown to meet the guardrail", sentences)


def _confirmed(design: Design, report: Mapping[str, Any]) -> Verdict:
    """A test of one treatment, chosen beforehand, outranks the estimates that chose it."""
    test = report["confirmation"]
    tested = treatment(design, test["treatment"])
    sentences = [
        f"The last batch tested {tested}, chosen beforehand, against the control.",
        _gain(design, test, "the control"),
    ]
    if test["low"] > 0:
        return Verdict(tested, ["Confirmed.", *sentences], backed=True)
    return Verdict("The control did better in the confirmation" if test["high"] < 0 else "Not confirmed", sentences)


def _estimated(design: Design, report: Mapping[str, Any]) -> Verdict:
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
