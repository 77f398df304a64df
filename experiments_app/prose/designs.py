"""A design in plain words."""

from experiments_app.engine.design import Design, Factor, Outcome

from .figures import (
    counted,
    exact,
    listed,
    objective_defined,
    objective_unit,
    percent,
    span,
    treatment,
    with_unit,
)

LONGEST_LIST = 12  # longer lists of values or sizes are given by their ends


def describe_design(design: Design) -> dict[str, list[str]]:
    facts = {
        "Vary": [describe_factor(factor) for factor in design.factors],
        "Measure": [_outcome(outcome) for outcome in design.outcomes],
        "Aim": [f"{design.goal.capitalize()} the average of {objective_defined(design)}", *_tolerance(design)],
        f"{design.size_noun.capitalize()}s": [_batches(design), *_confirmation(design)],
    }
    if control := design.control:
        facts["Control"] = [f"{percent(control.share)} of each batch gets {treatment(design, control.treatment)}"]
    facts |= {title: lines for title, lines in _fieldwork(design).items() if lines}
    facts["Narrowing"] = [_rule(design)]
    return facts


def _fieldwork(design: Design) -> dict[str, list[str]]:
    columns = [measure.name for measure in design.delivered]
    return {
        "Anchors": [
            f"{percent(anchor.share)} of each batch gets {treatment(design, anchor.treatment)}"
            for anchor in design.anchors
        ],
        "Menu": _menu(design),
        "Only where": list(design.constraints),
        "Guardrail": [f"On average, {design.guardrail}"] if design.guardrail else [],
        "Cost": _cost(design),
        "Roster": describe_roster(design),
        "Delivery": [f"Recorded in {listed(columns)}; the analysis stays by assignment"] if columns else [],
    }


def _tolerance(design: Design) -> list[str]:
    if not design.tolerance:
        return []
    return [f"Within {with_unit(exact(design.tolerance), objective_unit(design))} of the best is about as good"]


def _confirmation(design: Design) -> list[str]:
    size = design.confirmation
    return [f"Then {size:,} more, to confirm the recommendation against the control"] if size else []


def _menu(design: Design) -> list[str]:
    lines = []
    if design.menu and design.menu.most:
        lines.append(
            f"At most {design.menu.most:,} treatments a batch{', besides the fixed ones' * bool(design.fixed)}"
        )
    if design.replicates:
        lines.append(f"At least {counted(design.replicates, design.size_noun)} on each treatment")
    return lines


def _cost(design: Design) -> list[str]:
    if not (budget := design.budget):
        return []
    lines = [f"{budget.cost} for each {design.row_noun}" + (f", in {budget.unit}" if budget.unit else "")]
    return lines + ([f"At most {with_unit(exact(budget.total), budget.unit)} in all"] if budget.total else [])


def describe_roster(design: Design) -> list[str]:
    if not (layout := design.roster):
        return []
    lines = [
        f"Each {layout.id} can be in {'several batches' if layout.reusable else 'one batch only'}",
        layout.stratum and f"Balanced within each {layout.stratum}",
        layout.cluster and f"Each {layout.cluster} is a cluster with one treatment, and sizes count clusters",
        layout.wave and f"Batches follow the column {layout.wave}",
        layout.covariates and f"Adjusted for {listed(layout.covariates)}",
        layout.carry and f"Sheets also show {listed(layout.carry)}",
    ]
    return [line for line in lines if line]


def describe_factor(factor: Factor) -> str:
    scale = ", on a logarithmic scale" if factor.scale == "log" else ""
    if factor.values and len(factor.values) <= LONGEST_LIST:
        return f"{factor.name}: one of {'; '.join(with_unit(exact(v), factor.unit) for v in factor.values)}{scale}"
    reach = span(factor, factor.bounds, factor.unit)
    if factor.values:
        return f"{factor.name}: one of {len(factor.values):,} values from {reach}{scale}"
    steps = f" in steps of {with_unit(exact(factor.step), factor.unit)}" if factor.step else ""
    return f"{factor.name} from {reach}{steps}{scale}"


def _outcome(outcome: Outcome) -> str:
    skipped = [f"a blank is 0 when {outcome.zero_when} is 0"] if outcome.zero_when else []
    if outcome.kind == "binary":
        return "; ".join([f"{outcome.name}: yes or no", *skipped])
    parts = [f"{outcome.name}: a number" + (f" in {outcome.unit}" if outcome.unit else "")]
    limits = {"at least": outcome.low, "at most": outcome.high}
    parts += [f"{word} {exact(limit)}" for word, limit in limits.items() if limit is not None]
    caps = {"below": outcome.winsorise.low, "above": outcome.winsorise.high} if outcome.winsorise else {}
    capped = [f"values {side} {exact(cap)} count as {exact(cap)}" for side, cap in caps.items() if cap is not None]
    return "; ".join([", ".join(parts), *skipped, *capped])


def _batches(design: Design) -> str:
    if not (sizes := design.batches):
        return f"{design.total:,}, in batches that the rule sizes"
    if len(set(sizes)) == 1:
        each = f"{sizes[0]:,}"
    elif len(sizes) > LONGEST_LIST or max(sizes) - min(sizes) == 1:
        each = f"{min(sizes):,} to {max(sizes):,}"
    else:
        each = listed([f"{size:,}" for size in sizes])
    return f"{sum(sizes):,}, in {counted(len(sizes), 'batch', 'batches')}" + (f" of {each}" if sizes[1:] else "")


def _rule(design: Design) -> str:
    rule = design.rule
    if rule.name == "pooled":
        return "Each sheet draws on all the results so far (the pooled rule)"
    constants = f"noise {exact(rule.noise or 1)} and Lipschitz constant {exact(rule.lipschitz or 1)}"
    cap = f"; at most {counted(rule.max_batches, 'batch', 'batches')} before the clean-up" if rule.max_batches else ""
    return f"Classic, with {'the authors’ constants' if rule.preset else constants}{cap}"
