"""A decision and a report in plain words, claiming no more than the data show."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from experiments_app.engine.decision import Decision
from experiments_app.engine.design import Design
from experiments_app.engine.geometry.space import Space

from .figures import (
    apiece,
    counted,
    exact,
    interval,
    isolated,
    listed,
    objective_unit,
    percent,
    ranges,
    region,
    treatment,
    with_unit,
)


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


def judge(design: Design, report: Mapping[str, Any], final: bool = True) -> Verdict:
    """What a report with results allows one to say: the answer, then where the best may lie."""
    guardrail = report["guardrail"]
    advise = final and (not guardrail or guardrail["shown"])
    verdict = (_confirmed if report["confirmation"] else _estimated)(design, report, advise)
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


def _confirmed(design: Design, report: Mapping[str, Any], advise: bool) -> Verdict:
    """A test of one treatment, chosen beforehand, outranks the estimates that chose it."""
    test = report["confirmation"]
    tested, gain = treatment(design, test["treatment"]), _gain(design, test, "the control")
    if test["low"] > 0:
        opening = f"Roll out {tested}" if advise else f"The confirmation batch bears out {tested}"
        answer = f"{opening}: in a last batch run to confirm it, {gain}."
        return Verdict(tested, [answer, _where(design, report)], backed=True)
    headline = "The control did better in the confirmation" if test["high"] < 0 else "Not confirmed"
    answer = f"The last batch tested {tested}, chosen beforehand, and did not confirm it: {gain}."
    return Verdict(headline, [answer, _where(design, report)])


def _estimated(design: Design, report: Mapping[str, Any], advise: bool) -> Verdict:
    if report["control_wins"]:
        return _for_the_control(design, report)
    best, gain = treatment(design, report["best"]), _gain(design, report["gain"], baseline_name(report))
    gains, where = report["gain"]["low"] > 0, _where(design, report)
    if report["conclusive"]:
        opening = f"Roll out {best}" if advise and gains else f"The best treatment is estimated to be {best}"
        return Verdict(best, [f"{opening}: {gain}.", where], backed=True)
    if report["baseline"] == "control" and gains:
        answer = f"The best guess is {best}, which beats the control: {gain}."
        return Verdict("Better than the control, but too flat to tell which is best", [answer, where])
    return Verdict("Too flat to tell", [f"The best guess is {best}: {gain}.", where])


def _for_the_control(design: Design, report: Mapping[str, Any]) -> Verdict:
    rival = report["runner_up"]
    answer = (
        f"The estimates favour the control, {treatment(design, report['best'])}, over the best of the other "
        f"treatments, {treatment(design, rival['treatment'])}: {_gain(design, rival['gain'], 'the control')}."
    )
    headline = "The control does best" if rival["gain"]["high"] < 0 else "No treatment beat the control"
    return Verdict(headline, [answer, _where(design, report)])


def _gain(design: Design, gain: Mapping[str, float], baseline: str) -> str:
    text = interval(gain, objective_unit(design))
    what = f"gain in {isolated(design.objective.name)}" if design.objective.name else "gain"
    clause = (
        f"its {what} over {baseline} is {text['estimate']} {apiece(design)} "
        f"(95% interval {text['low']} to {text['high']})"
    )
    return f"{clause}, so it is not shown to be better or worse" if gain["low"] <= 0 <= gain["high"] else clause


def _where(design: Design, report: Mapping[str, Any]) -> str:
    best = "the best treatment other than the control" if design.control else "the best treatment"
    within = region(design, report["region_bounds"])
    if report["conclusive"]:
        return f"With 95% confidence, {best} lies within {within}."
    whole = within == region(design, {factor.name: factor.bounds for factor in design.factors})
    where = "anywhere in the design’s ranges" if whole else f"within {within}"
    return f"The treatments cannot be told apart, which is no proof that they are alike: {best} may lie {where}."


def about_as_good(design: Design, report: Mapping[str, Any]) -> str | None:
    """Bounds are quoted only of a single box, since those around several also take in treatments that fall short."""
    if not design.tolerance:
        return None
    tolerance = f"the study’s tolerance of {with_unit(exact(design.tolerance), objective_unit(design))}"
    if not (shown := report["about_as_good"]):
        return f"No treatment is shown to be within {tolerance} of the best."
    parts = shown["region"]
    several = f"the {len(parts):,} groups of treatments in the table below"
    which = ranges(design, Space.of(design).trimmed(parts[0])) if len(parts) == 1 else several
    these = f"Where {listed(design.constraints)}, these" if design.constraints else "These"  # a box can cross one
    return f"{these} are about as good as the best, being shown with 95% confidence to be within {tolerance}: {which}."


def baseline_name(report: Mapping[str, Any]) -> str:
    return "the control" if report["baseline"] == "control" else "the average treatment"
