"""A rehearsal's answers in plain words and the researcher's units."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from experiments_app.engine.design import Design
from experiments_app.engine.rehearsal import Guess
from experiments_app.engine.rehearsal.summary import LEARNS

from .figures import (
    DASH,
    amount,
    apiece,
    counted,
    exact,
    labelled,
    money,
    objective_unit,
    percent,
    rounded,
    with_unit,
)

Summary = Mapping[str, Any]
Table = tuple[list[str], list[list[str]]]

METHODS = {
    "adaptive": "Your design",
    "equal_best_arm": "Equal arms, best arm",
    "equal_smooth": "Equal arms, fitted curve",
}
GIVE_OR_TAKE = "±\N{NO-BREAK SPACE}"
PLAN_MEASURES = ("gap", "within_tolerance", "conclusive", "power", "earned", "cost", "weeks")


@dataclass(frozen=True)
class Answers:
    verdict: str
    learning: list[str]
    learns: bool = False
    trial: str = ""  # how it compares with an ordinary one
    suggestion: str = ""


def answers(design: Design, guess: Guess, summary: Summary) -> Answers | None:
    own = summary["methods"]["adaptive"]
    if not summary["studies"]:
        return None
    if not own["enrolled"]:
        return Answers("The first batch could not be drawn", ["The budget or the roster is too small for it."])
    if not summary["advantage"]:
        return Answers("Too few simulated studies to say", _learning(design, guess, summary))
    learns = own["conclusive"] >= LEARNS
    verdict = "Likely to tell the treatments apart" if learns else "Likely to end as too flat to tell"
    trial, suggestion = _against_a_trial(design, summary), _suggestion(design, summary)
    return Answers(verdict, _learning(design, guess, summary), learns, trial, suggestion)


def headline(design: Design, guess: Guess, summary: Summary) -> list[str]:
    """The answers as plain paragraphs."""
    if not (found := answers(design, guess, summary)):
        return []
    return [text for text in (f"{found.verdict}.", *found.learning, found.trial, found.suggestion) if text]


def _learning(design: Design, guess: Guess, summary: Summary) -> list[str]:
    own = summary["methods"]["adaptive"]
    sentences = [_claims(design, summary), _closeness(design, guess, own)]
    if guess.replay:
        sentences.append("The best here is the best average in the data, which luck flatters where rows are few.")
    if own["unsafe"]:
        sentences.append(f"In {percent(own['unsafe'])} of studies the recommendation broke the guardrail.")
    if own["cut_short"]:
        sentences.append(
            f"The budget or the roster cut {percent(own['cut_short'])} of studies short, leaving an average of "
            f"{round(own['enrolled']):,} of the {counted(design.total, design.size_noun)} planned."
        )
    return sentences


def _amount(design: Design, value: float) -> str:
    return amount(value, value, objective_unit(design)) if value else _given(design, 0)


def _given(design: Design, value: float) -> str:
    return with_unit(exact(value), objective_unit(design))


def _closeness(design: Design, guess: Guess, own: Summary) -> str:
    if own["gap_share"] is None and not own["gap"]:
        return "No treatment was better than another, so any recommendation was as good as the best."
    sentence = f"The recommendation fell short of the best by {_amount(design, own['gap'])} {apiece(design)}."
    if (share := own["gap_share"]) is not None:
        sentence += (
            f" It captured {percent(1 - share)} of the possible gain over a random pick."
            if share < 1
            else " That is no better than a random pick."
        )
    if tolerance := guess.tolerance_for(design):
        sentence += (
            f" In {percent(own['within_tolerance'])} of studies it was within {_given(design, tolerance)} of the best."
        )
    return sentence


def _claims(design: Design, summary: Summary) -> str:
    own, studies = summary["methods"]["adaptive"], counted(summary["studies"], "simulated study", "simulated studies")
    sentence = f"Of {studies}, {percent(own['conclusive'])} concluded that the treatments differ"
    if own["power"] is None:
        return f"{sentence}."
    sentence += f", and {percent(own['power'])} showed a gain over the control."
    if own["detectable_gain"] is None:
        return sentence
    least = _amount(design, own["detectable_gain"])
    return f"{sentence} The least gain that would be shown four times in five is about {least}."


def _against_a_trial(design: Design, summary: Summary) -> str:
    advantage = summary["advantage"]
    gap, earned = advantage["gap"], advantage["earned"]
    nearer, richer = (_amount(design, abs(lead["estimate"])) for lead in (gap, earned))
    recommendation = {
        1: f"the recommendation is {nearer} closer to the best",
        0: "the recommendation is as close to the best, within simulation error",
        -1: f"the recommendation is {nearer} further from the best",
    }[gap["verdict"]]
    along_the_way = {
        1: f"results during the study are better by {richer} {apiece(design)}",
        0: "results during the study are the same, within simulation error",
        -1: f"results during the study are worse by {richer} {apiece(design)}",
    }[earned["verdict"]]
    verdict = "Adapting does not help here"
    if gap["verdict"] * earned["verdict"] < 0:
        verdict = "Adapting is a trade-off here"
    elif summary["helps"]:
        verdict = "Adapting helps" if gap["verdict"] else "Adapting helps only during the study"
    against = "Against equal arms with a fitted curve"
    sentences = f"{verdict}. {against}, {recommendation}, and {along_the_way}."
    if advantage["conclusive"]["verdict"] < 0:
        sentences += (
            " But that trial is more likely to show that the treatments differ "
            f"({percent(summary['methods']['equal_smooth']['conclusive'])} of studies). If that matters most, use "
            "fewer batches."
        )
    return sentences


def _suggestion(design: Design, summary: Summary) -> str:
    if summary["suggested"] is None:
        return ""
    plan = summary["plans"][summary["suggested"]]
    if plan["current"]:
        return "No other plan of the same size did clearly better." if summary["plans"][1:] else ""
    gap, earned = (summary["suggested_lead"][key] for key in ("gap", "earned"))
    if plan["participants"] != design.total:
        why = f"It showed a difference in {percent(plan['conclusive'])} of studies; no plan of your size did in half"
    elif gap["verdict"] > 0:
        why = f"On the same curves, its recommendation was {_amount(design, gap['estimate'])} closer to the best"
    else:
        richer = _amount(design, earned["estimate"])
        why = f"On the same curves, its results during the study were better by {richer} {apiece(design)}"
    return f"Suggested: {plan['label'].lower()}. {why}."


def _measures(design: Design, guess: Guess) -> dict[str, tuple[str, Callable[[float, float | None], str]]]:
    """Each measure's label, and how to write its value with its simulation error."""
    unit, tolerance = objective_unit(design), guess.tolerance_for(design)

    def measured(value: float, error: float | None) -> str:
        if not error or error < abs(value) * 1e-9:  # equal results differ by rounding
            return rounded(value, value) if value else "0"
        return f"{rounded(value, error, 1)} {GIVE_OR_TAKE}{rounded(error, error, 1)}"

    def share(value: float, error: float | None) -> str:
        return f"{value:.0%}" + (f" {GIVE_OR_TAKE}{max(100 * error, 1):.0f}" if error else "")

    return {
        "gap": (labelled("Short of the best by", unit), measured),
        "gap_share": ("Share of the possible gain missed", share),
        "within_tolerance": (f"Within {_given(design, tolerance or 0)} of the best", share),
        "unsafe": ("Breaks the guardrail", share),
        "conclusive": ("Shows a difference", share),
        "power": ("Power against the control", share),
        "detectable_gain": (labelled("Least detectable gain", unit), measured),
        "earned": (labelled(f"Average {design.objective.name or 'result'} during the study", unit), measured),
        "cost": ("Total cost", lambda value, _: money(design, value)),
        "weeks": ("Weeks", lambda value, _: rounded(value, 1).removesuffix(".0")),
    }


def _cell(measures: Summary, key: str, write: Callable[[float, float | None], str]) -> str:
    return DASH if measures[key] is None else write(measures[key], measures[f"{key}_error"])


def method_table(design: Design, guess: Guess, summary: Summary) -> Table:
    """A row for each measure that applies, and a column for each method."""
    methods = [summary["methods"][method] for method in METHODS]
    rows = [
        [label, *(_cell(method, key, write) for method in methods)]
        for key, (label, write) in _measures(design, guess).items()
        if any(method[key] is not None for method in methods)
    ]
    return ["Average ± simulation error", *METHODS.values()], rows


def plan_table(design: Design, guess: Guess, summary: Summary) -> Table:
    """A row for each of the summary's plans, in its order."""
    plans, measures = summary["plans"], _measures(design, guess)
    keys = [key for key in PLAN_MEASURES if any(plan[key] is not None for plan in plans)]
    header = ["Plan", f"{design.size_noun.capitalize()}s", "Batches", *(measures[key][0] for key in keys)]
    return header, [[*_named(plan), *(_cell(plan, key, measures[key][1]) for key in keys)] for plan in plans]


def _named(plan: Summary) -> list[str]:
    size = f"{plan['participants']:,}" + (f" ({round(plan['enrolled']):,} reached)" if plan["cut_short"] else "")
    batches = f"{plan['batches']}{', growing' * plan['growing']}" if plan["batches"] else "Sized by the rule"
    return [plan["label"], size, batches]


def limit_sentences(design: Design, guess: Guess, summary: Summary) -> list[str]:
    limits = summary["limits"]
    size = f"{counted(design.total, design.size_noun)} and {counted(len(design.factors), 'factor')}"
    sentences = [
        f"With {size}, about {counted(limits['batches_worth_having'], 'batch is', 'batches are')} worth having. More "
        "would lower the bound on worst-case regret by under a tenth."
    ]
    if limits["least_difference"]:
        sentences.append(
            f"Results vary by about {_amount(design, limits['noise'])} between {design.row_noun}s. Even if all were "
            f"spent on two treatments, no method could pick the better 19 times in 20 when they differ by less "
            f"than {_amount(design, limits['least_difference'])}."
        )
    if limits["too_small"] is not None:
        apart = f"treatments that differ by {_given(design, limits['tolerance'])}"
        sentences.append(
            f"This study is too small for any method to tell apart {apart}: on some curves each picks the worse one "
            f"at least {percent(limits['least_error'])} of the time."
            if limits["too_small"]
            else f"That does not rule out telling apart {apart}, nor does it promise it."
        )
    return [*sentences, "These bounds only rule designs out. They never say that a study is large enough."]
