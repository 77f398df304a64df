"""A study's methods, as paragraphs for a paper."""

from collections.abc import Mapping
from typing import Any

from experiments_app.engine.design import Design
from experiments_app.engine.report import BAYES_FACTOR

from .designs import describe_factor
from .figures import counted, listed, objective_defined, percent, treatment
from .wording import baseline_name

REFERENCE = (
    "Feng, Y., Huang, Z. and Wang, T. (2022). Lipschitz Bandits with Batched Feedback. "
    "Advances in Neural Information Processing Systems (NeurIPS), 35."
)
RULES = {
    "pooled": (
        "After each batch, a Gaussian process was fitted to all the results so far, with a shift for each batch. "
        "Cubes unlikely to hold the optimum were eliminated and likely ones split, and later results could reinstate "
        "a cube. This pooled rule is a variant of the published one, and does not carry its regret bound."
    ),
    "classic": (
        "After each batch, cubes whose mean in that batch fell short of the best by more than a set threshold were "
        "eliminated and the rest halved, as in the paper’s Algorithm 1."
    ),
}


def methods(
    design: Design, report: Mapping[str, Any], versions: Mapping[str, str], amendments: int, zeros: int
) -> list[str]:
    changes = f"is described here after {counted(amendments, 'amendment')}" if amendments else "was not amended"
    record = f"The plan was frozen at launch and {changes}. The software was {software(versions)}"
    return [
        " ".join(_procedure(design, report)),
        " ".join(_allocation(design)),
        " ".join([*_analysis(design, report, zeros), f"{record}, with seed {design.seed}."]),
    ]


def software(versions: Mapping[str, str]) -> str:
    """Sorted, since a database may give the keys back in any order."""
    return f"BLiN Field ({', '.join(f'{name} {versions[name]}' for name in sorted(versions))})"


def declared_zero(rows: int) -> str:
    return (
        f"At the close of a batch, {counted(rows, 'assignment')} in no results file had a result of zero declared. "
        "Such zeros count as results, not as attrition, unless a later file replaced them."
    )


def _procedure(design: Design, report: Mapping[str, Any]) -> list[str]:
    space = listed([describe_factor(factor) for factor in design.factors])
    allowed = f", where {listed(design.constraints)}" if design.constraints else ""
    guardrail = f", subject to {design.guardrail} on average" if design.guardrail else ""
    sentences = [
        "We ran an adaptive randomised experiment by Batched Lipschitz Narrowing (Feng, Huang and Wang, 2022), to "
        f"{design.goal} the average of {objective_defined(design)}, varying {space}{allowed}{guardrail}.",
        f"We analysed {_sample(design, report)}, over {counted(report['batches'], 'batch', 'batches')}.",
        "The treatments were divided into cubes (ranges of similar treatments).",
        RULES[design.rule.name],
    ]
    if design.rule.preset:
        sentences.append("The constants were those behind the paper’s figures, which its regret bound does not cover.")
    if test := report["confirmation"]:
        tested = treatment(design, test["treatment"])
        sentences.append(f"A last batch compared {tested}, chosen before that batch, with the control.")
    return sentences


def _sample(design: Design, report: Mapping[str, Any]) -> str:
    rows = report["participants"]
    if design.roster and design.roster.reusable:  # the report counts a unit each time that it is used
        return f"{counted(rows, 'result')} from {design.row_noun}s that could be in more than one batch"
    clusters = f" in {counted(report['clusters'], 'cluster')}" if report["clusters"] else ""
    return f"results from {counted(rows, design.row_noun)}{clusters}"


def _allocation(design: Design) -> list[str]:
    fixed = [
        f"{percent(arm.share)} to {'the control' if arm is design.control else 'an anchor'} "
        f"({treatment(design, arm.treatment)})"
        for arm in design.fixed
    ]
    menu = "a limited menu of treatments from the live cubes" if design.menu else "the live cubes"
    shares = f"as follows: {listed(fixed)}, and the rest equally to {menu}" if fixed else f"equally to {menu}"
    roster = design.roster
    strata = f" within each {roster.stratum}" if roster and roster.stratum else ""
    batch = "each batch before the confirmation" if design.confirmation else "each batch"
    enrolment = (
        "The software drew each batch from a roster and assigned it in one step, so whoever listed a unit could not "
        "know or choose its treatment."
        if roster
        else "Its rows were in random order, to be used in that order; the software cannot show that they were, or "
        "that recruiters did not see the next row."
    )
    return [
        f"In {batch}, a seeded generator randomised {design.size_noun}s{strata} {shares}.",
        "Allocation was concealed until a batch began: its sheet was generated only once the batch before had closed, "
        "and could not be changed, only voided on the record.",
        enrolment,
        "A sheet shows the treatments, so those who held it were not blind to them.",
    ]


def _analysis(design: Design, report: Mapping[str, Any], zeros: int) -> list[str]:
    skips = [f"{each.name} counted as 0 where {each.zero_when} was 0" for each in design.outcomes if each.zero_when]
    exception = f", except that a blank {listed(skips)}" if skips else ""
    sentences = [f"Analysis was by assignment, and a blank result was treated as missing{exception}."]
    if zeros:
        sentences.append(declared_zero(zeros))
    if design.roster and design.roster.covariates:
        sentences.append(f"The fitted estimates were adjusted for {listed(design.roster.covariates)}.")
    if report["confirmation"]:
        sentences.append("The primary result is the last batch’s difference in means, with a 95% t interval.")
    return [
        *sentences,
        f"The fitted gain over {baseline_name(report)}, its 95% interval and the 95% region for the best treatment "
        "come from two further Gaussian-process fits, one smooth and one that allows kinks, which expect nothing of "
        "the response’s shape. Their coverage was calibrated by simulating whole adaptive studies, and is not proved.",
        f"Treatments are said to differ only if the Bayes factor against a flat response is above {BAYES_FACTOR}.",
    ]
