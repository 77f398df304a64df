"""The report's tables of estimates, and those that a referee asks of an adaptive trial."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from experiments_app.engine import Design
from experiments_app.models import Decision, Study
from experiments_app.prose.figures import (
    DASH,
    counted,
    labelled,
    level,
    levels,
    p_clause,
    p_value,
    percent,
    rounded,
)
from experiments_app.prose.wording import baseline_name
from experiments_app.web.findings.stored import Findings
from experiments_app.web.findings.tables import BAND, Table, counting, factor_labels
from experiments_app.web.planning.design_wording import describe_versions

Rows = Sequence[Mapping[str, Any]]
ESTIMATE = ("Estimate", "95% interval")
MOST_LISTED = 16  # treatments: as many as the first batch of a one-factor study tries
MOST_EXPLORED = 50  # rows in the table of a what-if's curve
GROUPS = "The groups are bands of each factor’s range in turn."
TEST = "generalised Cochran–Mantel–Haenszel test within batches"
FLOW = {
    "assigned": "Assigned",
    "clusters": "Clusters",
    "treatments": "Treatments",
    "control": "To the control",
    "answered": "With a result",
    "missing": "Missing",
    "differing": "Not as assigned",
}
CHANGES = {"sheet_voided": "The sheet of batch {batch} was voided.", "upload_retracted": "An upload was retracted."}


def observed_and_fitted(design: Design, picture: Mapping[str, Any]) -> Table | None:
    """Of a study of one factor, if it tried few enough values to list them."""
    if len(design.factors) > 1 or not 0 < len(picture["points"]) <= MOST_LISTED:
        return None
    (factor,), (curve,), rows = design.factors, picture["slices"], []
    places = {x: at for at, x in enumerate(curve["x"]) if curve["mean"][at] is not None}
    if any(point["treatment"][0] not in places for point in picture["points"]):
        return None
    scale = min(curve["high"][at] - curve["low"][at] for at in places.values())
    for point in sorted(picture["points"], key=lambda point: point["treatment"]):
        (x,) = point["treatment"]
        mean, low, high = (rounded(curve[key][places[x]], scale) for key in BAND)
        rows.append([level(factor, x), f"{point['count']:,}", rounded(point["mean"], scale), mean, f"{low} to {high}"])
    header = [_factors(design), counting(design), "Observed mean", *ESTIMATE]
    note = "Figure 1’s numbers. Its band is smoothed across treatments, so it can differ from the summary’s interval."
    return Table("The objective at each treatment tried", header, rows, note)


def explored(design: Design, slices: Rows, scale: float, unit: str | None) -> list[Table]:
    """A what-if's curves, which have no intervals."""
    factors, tables = {factor.name: factor for factor in design.factors}, []
    for curve in slices:
        factor, step = factors[curve["factor"]], math.ceil(len(curve["x"]) / MOST_EXPLORED)
        points = zip(curve["x"][::step], curve["mean"][::step], strict=True)
        rows = [[level(factor, x), rounded(mean, scale, 3)] for x, mean in points]
        header = [labelled(factor.name, factor.unit), labelled("Estimate", unit)]
        tables.append(Table(f"The changed objective by {factor.name}", header, rows))
    return tables


def gains(design: Design, report: Mapping[str, Any], batches: Rows) -> Table:
    leader = report["runner_up"] or {"treatment": report["best"], "gain": report["gain"]}
    scale = min(each["high"] - each["low"] for each in [leader["gain"], *batches])
    rows = [["All", _arm(design, leader["treatment"]), "Fitted", DASH, DASH, *_estimate(leader["gain"], scale)]]
    for row in batches:
        test = design.confirms(row["batch"]) and report["confirmation"]
        tried = f"{_arm(design, test['treatment'])} (confirmation)" if test else "All tried"
        rows.append(
            [
                str(row["batch"]),
                tried,
                "No model",
                f"{row['treated']:,}",
                f"{row['controls']:,}",
                *_estimate(row, scale),
            ]
        )
    note = (
        "Positive is better. A batch’s row averages every treatment that it tried, the poor ones included, so it "
        "need not match the gain of the best one."
    )
    header = ["Batch", _factors(design), "Method", "Treated", "Controls", *ESTIMATE]
    return Table(f"Gain in the objective over {baseline_name(report)}", header, rows, note, (0, 1, 2))


def contrasts(design: Design, found: Rows) -> Table:
    names = {design.formula: "The objective"} | {each.name: labelled(each.name, each.unit) for each in design.outcomes}
    rows = [
        [names[row["outcome"]], _arm(design, row["treatment"]), _arm(design, row["against"]), *_estimate(row)]
        for row in found
    ]
    header = ["Outcome", _factors(design), "Against", *ESTIMATE]
    note = "Each is the first treatment’s mean less the second’s. The intervals are not adjusted for their number."
    return Table("Contrasts between the fixed treatments, with no model", header, rows, note, (0, 1, 2))


def flow(design: Design, batches: Rows) -> Table:
    unused = () if any(row["control"] for row in batches) else ("control",)
    columns = [key for key in FLOW if key not in unused and any(row[key] is not None for row in batches)]
    # Batches share treatments, and may share clusters, so these have no sum.
    totals = {key: sum(row[key] or 0 for row in batches) for key in columns if key not in ("treatments", "clusters")}
    rows = [
        [str(row["batch"]), *(DASH if row.get(key) is None else f"{row[key]:,}" for key in columns)]
        for row in [*batches, {"batch": "All", **totals}]
    ]
    return Table(f"Flow of {design.row_noun}s, by batch", ["Batch", *(FLOW[key] for key in columns)], rows)


def balance(covariates: Rows) -> Table:
    rows = [
        [
            "" if at else covariate["covariate"],
            group["label"],
            f"{group['count']:,}",
            *(rounded(group[key], max(each["sd"] or 0 for each in covariate["groups"])) for key in ("mean", "sd")),
            "" if at else p_value(covariate["p"]),
        ]
        for covariate in covariates
        for at, group in enumerate(covariate["groups"])
    ]
    header = ["Covariate", "Group", "Number", "Mean", "SD", "p"]
    return Table("Balance at baseline", header, rows, f"{GROUPS} p is from a {TEST}.", (0, 1))


def attrition(found: Mapping[str, Any]) -> Table:
    rows = [
        [group["label"], f"{group['assigned']:,}", f"{group['missing']:,}", percent(group["rate"])]
        for group in found["groups"]
    ]
    note = GROUPS if found["p"] is None else f"{GROUPS} A {TEST}, of equal rates, gives {p_clause(found['p'])}."
    return Table("Attrition, by treatment", ["Treatment", "Assigned", "Missing", "Rate"], rows, note)


def decisions(made: Sequence[Decision]) -> Table:
    rows = []
    for decision in made:
        findings, best = Findings(decision), decision.report["best"]
        fates, share = findings.search.fates, percent(findings.search.live_share)
        counts = [f"{n:,}" for n in (fates["eliminated"], fates["reinstated"], fates["live"] + fates["reinstated"])]
        leader = _arm(findings.design, best) if best else DASH
        rows.append([str(decision.after or "Start"), _day(decision.created_at), leader, *counts, share])
    header = [
        "After batch",
        "Date",
        f"Leading {_factors(made[-1].protocol.design)}",
        "Eliminated",
        "Reinstated",
        "Live",
        "Share live",
    ]
    note = "Counts are of cubes, after any were split. The share is of all the treatments."
    return Table("Each decision", header, rows, note, (0, 1, 2))


def changes(study: Study, until: datetime) -> Table:
    dated = [
        (
            each.created_at,
            f"Version {each.version}, with {counted(each.after, 'sheet')} out. {' '.join(lines)}",
            each.reason,
        )
        for each, lines in describe_versions(study)[1:]
    ]
    dated += [
        (event.at, CHANGES[event.kind].format(batch=event.details.get("batch")), event.details.get("reason", ""))
        for event in study.events.filter(kind__in=CHANGES)
    ]
    rows = [[_day(at), change, reason] for at, change, reason in sorted(dated) if at <= until]
    return Table("Amendments, voided sheets and retracted uploads", ["Date", "Change", "Reason"], rows, wordy=(0, 1, 2))


def _factors(design: Design) -> str:
    return "; ".join(factor_labels(design))


def _arm(design: Design, values: Mapping[str, float]) -> str:
    """A treatment in a column that `_factors` heads."""
    return "Control" if design.control and values == design.control.treatment else "; ".join(levels(design, values))


def _estimate(row: Mapping[str, Any], scale: float = 0) -> list[str]:
    """Rounded by its own interval, unless a column shares one scale."""
    estimate, low, high = (rounded(row[key], scale or row["high"] - row["low"]) for key in ("estimate", "low", "high"))
    return [estimate, f"{low} to {high}"]


def _day(at: datetime) -> str:
    return f"{at.day} {at:%b %Y}".replace(" ", "\N{NO-BREAK SPACE}")
