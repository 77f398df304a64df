"""The body of the report: its sections, each only where it applies, with figures and tables numbered in order."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from experiments_app.models import Batch, Decision, Upload
from experiments_app.prose import methods, wording
from experiments_app.prose.figures import amount, counted, listed, p_clause, percent, with_interval
from experiments_app.web.findings import drawings, tables
from experiments_app.web.findings.stored import Findings
from experiments_app.web.findings.tables import Table

from . import report_tables


@dataclass(frozen=True)
class Flag:
    text: str


@dataclass(frozen=True)
class Figure:
    decision: Decision
    kind: str
    caption: str
    note: str

    def embedded(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(drawings.drawn(self.decision, self.kind)).decode()}"

    def tables(self) -> list[Table]:
        return drawings.numbers(self.decision, self.kind)


Block = str | Flag | Figure | Table


@dataclass(frozen=True)
class Placed:
    kind: str  # the name of the block's class
    number: int  # among those of its kind
    block: Block


def sections(findings: Findings, until: datetime) -> dict[str, list[Placed]]:
    """Changes to the study after `until` are left out."""
    details = findings.decision.details or {}
    written = {
        "The response": _response(findings, details),
        "Agreement between batches": _agreement(findings, details),
        "How the search narrowed": _narrowing(findings),
        "What adapting gained": _adapting(findings, details),
        "Estimates with and without a model": _estimates(findings, details),
        "Conduct of the trial": _conduct(findings, details, until),
        "Methods": _methods(findings),
    }
    seen: Counter[str] = Counter()
    placed: dict[str, list[Placed]] = {}
    for title, blocks in written.items():
        for block in blocks:
            seen[kind := type(block).__name__] += 1
            placed.setdefault(title, []).append(Placed(kind, seen[kind], block))
    return placed


def _response(findings: Findings, details: dict[str, Any]) -> Iterator[Block]:
    design, decision, report = findings.design, findings.decision, findings.decision.report
    yield (
        f"The results {'show' if report['conclusive'] else 'do not show'} that the treatments differ. The 95% region "
        f"for the best one covers {percent(report['region_share'])} of them. It says where the best may lie, not that "
        "all of it is good."
    )
    if good := wording.about_as_good(design, report):
        yield good
        if report["about_as_good"] and len(parts := report["about_as_good"]["region"]) > 1:
            yield tables.region_table(design, parts, "Treatments shown to be about as good as the best")
    note = {
        1: "The band is a 95% interval at each point. Dots are observed means, with each batch’s shift removed.",
        2: "The first map is the estimate, and the second is half the width of its 95% interval at each point.",
    }.get(len(design.factors), "Each panel varies one factor through the leading treatment, with 95% intervals.")
    yield Figure(decision, "response", f"The objective, {findings.objective()}, by treatment", note)
    if observed := report_tables.observed_and_fitted(design, decision.picture or {}):
        yield observed
    for kind, outcome in drawings.outcome_kinds(decision).items():
        yield Figure(decision, kind, f"The outcome {outcome.name}, by treatment", "Drawn as in Figure 1.")
    if left_out := details.get("outcomes_not_drawn"):
        yield f"There are too many outcomes to draw them all. The data also hold {listed(left_out)}."


def _agreement(findings: Findings, details: dict[str, Any]) -> Iterator[Block]:
    if len(details.get("batch_curves", ())) < 2:
        return
    test = details["disagreement"]
    p = "" if test["p"] is None else p_clause(test["p"])
    if test["flag"]:
        odd = [f"batch {number}" for number in test["batches"]]
        most = f", most of all {listed(odd)}" if odd else ""
        yield Flag(
            f"The batches disagree about the shape of the response ({p}){most}. It may "
            "have changed during the study, so the pooled estimate may not hold for a later season."
        )
    elif test["p"] is None:
        yield "The batches have too little in common to test whether they agree."
    else:
        yield f"The batches are not shown to disagree about the shape of the response ({p})."
    note = "Each is fitted to that batch alone, over the treatments that it tried, with its shift in level removed."
    yield Figure(findings.decision, "batches", "Each batch’s own curve", note)


def _narrowing(findings: Findings) -> Iterator[Block]:
    decision = findings.decision
    note = "A cube is a range of similar treatments. Each batch tries only those that are still live."
    yield Figure(decision, "narrowing", "Live and eliminated cubes, batch by batch", note)
    yield report_tables.decisions(drawings.decisions_to(decision))


def _adapting(findings: Findings, details: dict[str, Any]) -> Iterator[Block]:
    if findings.decision.after < 2 or not (gain := details.get("participants_gain")):  # one batch adapts to nothing
        return
    unit = findings.unit()
    earned, equal = (amount(gain[key], gain["high"] - gain["low"], unit) for key in ("earned", "equal_arms"))
    doubt = ", so adapting is not shown to have helped or harmed" if gain["low"] <= 0 <= gain["high"] else ""
    yield (
        f"During the study, {findings.objective()} averaged {earned}. A trial that kept equal arms "
        f"throughout would have averaged an estimated {equal}. The average gain from adapting is "
        f"{with_interval(gain, unit)}{doubt}."
    )


def _estimates(findings: Findings, details: dict[str, Any]) -> Iterator[Block]:
    against_control, contrasts = details.get("against_control"), details.get("contrasts")
    if against_control or contrasts:
        yield f"Estimates with no model use the following estimator. {details['estimator']}"
        yield report_tables.gains(findings.design, findings.decision.report, against_control or [])
    if contrasts:
        yield report_tables.contrasts(findings.design, contrasts)


def _conduct(findings: Findings, details: dict[str, Any], until: datetime) -> Iterator[Block]:
    changes = report_tables.changes(findings.decision.study, until)
    if not changes.rows:
        yield "The plan was not amended, no sheet was voided and no upload was retracted."
    yield from _reviews(findings.decision)
    if zeros := _declared_zeros(findings.decision):
        yield methods.declared_zero(zeros)
    if details:
        yield from _attrition(findings, details)
        yield report_tables.flow(findings.design, details["flow"])
        if details["balance"]:
            yield report_tables.balance(details["balance"])
        if any(row["missing"] for row in details["flow"]):
            yield report_tables.attrition(details["attrition"])
    if changes.rows:
        yield changes


def _reviews(decision: Decision) -> Iterator[str]:
    analysed = Batch.objects.filter(study=decision.study_id, status=Batch.Status.CLOSED, number__lte=decision.after)
    for number, concerns in analysed.order_by("number").values_list("number", "concerns"):
        if said := " ".join(concern["message"] for concern in concerns):
            yield f"Batch {number} was held for review before it was analysed, with this warning: “{said}”"


def _attrition(findings: Findings, details: dict[str, Any]) -> Iterator[str]:
    missing, assigned = (sum(row[key] for row in details["flow"]) for key in ("missing", "assigned"))
    if not missing:
        if not _declared_zeros(findings.decision):
            yield "There was no attrition: every assignment has a result."
        return
    sentence = (
        f"There is no result for {missing:,} of {counted(assigned, 'assignment')} ({percent(missing / assigned)})."
    )
    if bounds := details["attrition"]["bounds"]:
        scale, unit = bounds["high"] - bounds["low"], findings.unit()
        low, high = (amount(bounds[key], scale, unit) for key in ("low", "high"))
        reach = f"would still be {low}" if low == high else f"could lie from {low} to {high}"
        sentence += f" Were they not missing at random, the fitted gain {reach} ({bounds['method']})."
    yield sentence


def _methods(findings: Findings) -> Iterator[Block]:
    decision = findings.decision
    amendments, zeros = decision.protocol.version - 1, _declared_zeros(decision)
    yield from methods.methods(findings.design, decision.report, findings.search.versions, amendments, zeros)


def _declared_zeros(decision: Decision) -> int:
    declared = Upload.objects.filter(study=decision.study_id, imputed=True).counted_at(decision.revision)
    return sum(counts["saved"] for counts in declared.values_list("counts", flat=True))
