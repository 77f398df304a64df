"""Whether the optional parts of a design agree with the rest of it. Each check yields (path, sentence)."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from ..geometry.partition import Partition
from ..geometry.space import Space
from .costs import worst_costs
from .formula import FormulaError, parse, sides
from .probing import check_names, check_objective
from .validation import MAX_PARTICIPANTS, DesignError

if TYPE_CHECKING:
    from ..design import Design

Faults = Iterator[tuple[str, str]]

OWN_COLUMNS = ("assignment_id", "row", "batch", "arm", "probability", "objective", "flags")
COST_POINTS = 512  # treatments at which a cost is tried


def check_agreement(design: "Design") -> None:
    checks = (_classic, _outcomes, _roster, _constraints, _guardrail, _confirmation, _budget)
    errors = dict(fault for check in checks for fault in check(design))
    if not any(path.startswith("constraints") for path in errors):
        errors |= dict(_anchors(design))
    errors = errors or dict(_replicates(design))
    if errors:
        raise DesignError(errors)


def _classic(design: "Design") -> Faults:
    if design.rule.name != "classic":
        return
    refused = {
        "menu": (design.menu, "draws a treatment for each participant, so it has no menu to limit"),
        "guardrail": (design.guardrail, "eliminates by the objective alone, so it takes no guardrail"),
        "confirmation": (design.confirmation, "sizes its own batches, so it takes no confirmation batch"),
        "roster.wave": (design.roster and design.roster.wave, "sizes its own batches, so it cannot follow waves"),
        "roster.cluster": (design.clustered, "takes participants to be independent, so it cannot assign clusters"),
    }
    for path, (given, reason) in refused.items():
        if given:
            yield path, f"The classic rule {reason}. Remove this, or use the pooled rule."


def _outcomes(design: "Design") -> Faults:
    gates = {outcome.name: outcome.zero_when for outcome in design.outcomes}
    for index, outcome in enumerate(design.outcomes):
        gate = outcome.zero_when
        if gate and gate not in gates:
            yield f"outcomes.{index}.zero_when", f"'{gate}' is not an outcome. The outcomes are {', '.join(gates)}."
        for _ in gates:
            if gate == outcome.name:
                yield f"outcomes.{index}.zero_when", "Name another outcome, which does not itself depend on this one."
            gate = gates.get(gate or "")
    taken = {part.name.casefold() for part in design.factors} | {name.casefold() for name in gates}
    for delivered in design.delivered:
        if delivered.name.casefold() in taken:
            yield "record_delivered", f"This needs the name '{delivered.name}', which a factor or outcome has."


def _roster(design: "Design") -> Faults:
    layout = design.roster
    if layout is None:
        return
    names = (*(factor.name for factor in design.factors), *(measure.name for measure in design.measures))
    taken = {name.casefold(): "a factor or an outcome" for name in names}
    taken |= dict.fromkeys(OWN_COLUMNS, "one of a sheet's own columns")
    headers = {role: getattr(layout, role) for role in ("id", "stratum", "cluster", "wave")}
    headers |= {f"covariates.{index}": header for index, header in enumerate(layout.covariates)}
    headers |= {f"carry.{index}": header for index, header in enumerate(layout.carry)}
    may_be_carried = {layout.stratum, layout.cluster, *layout.covariates}
    for path, header in headers.items():
        if header is None:
            continue
        if path.startswith("carry") and header in may_be_carried:
            may_be_carried.remove(header)
        elif header.casefold() in taken:
            yield f"roster.{path}", f"'{header}' is already the name of {taken[header.casefold()]}. Use another."
        taken.setdefault(header.casefold(), "another column of the roster")
    if layout.reusable and layout.cluster:
        yield "roster.reusable", "A cluster takes part in one batch only, so its units cannot be reused."
    elif layout.reusable and layout.wave:
        yield "roster.reusable", "A unit belongs to one wave only, so it cannot be reused. Remove one or the other."


def _constraints(design: "Design") -> Faults:
    factors, sound = {factor.name: factor for factor in design.factors}, True
    for index, constraint in enumerate(design.constraints):
        names = parse(constraint).names
        if not names or not set(names) <= set(factors):
            fault = f"A constraint uses factors, and no other names. The factors are {', '.join(factors)}."
        elif sides(constraint)[1] == "==" and not all(factors[name].count for name in names):
            fault = "Only factors with a step or a list of values can be held equal to something. Use <= or >=."
        else:
            continue
        sound = False
        yield f"constraints.{index}", fault
    if sound and design.constraints and Partition.whole(Space.of(design)).forbidden[0]:
        yield "constraints", "No treatment within the factors' ranges was found to meet these. Loosen them."


def _anchors(design: "Design") -> Faults:
    if not design.anchors:
        return
    space, seen = Space.of(design), [design.control.treatment] if design.control else []
    for index, anchor in enumerate(design.anchors):
        path = f"anchors.{index}.treatment"
        if set(anchor.treatment) != set(space.names):
            yield path, f"Give a value for each factor and nothing else. The factors are {', '.join(space.names)}."
            continue
        for factor, axis in zip(design.factors, space.axes, strict=True):
            value = anchor.treatment[factor.name]
            if not axis.low <= value <= axis.high:
                yield f"{path}.{factor.name}", f"Give a value from {axis.low:g} to {axis.high:g}."
            elif factor.count and (nearest := axis.deliverable(axis.unit(np.array([value])))[0]) != value:
                yield f"{path}.{factor.name}", f"{value:g} is not one of this factor's values. Try {nearest:g}."
        if not space.allowed(np.array([[anchor.treatment[name] for name in space.names]]))[0]:
            yield path, "The constraints forbid this treatment."
        if anchor.treatment in seen:
            yield path, "The control or another anchor has this treatment already."
        seen.append(anchor.treatment)
    if design.adaptive_share < 1e-9:
        yield "anchors", "The shares of the anchors and the control must add up to less than 1."


def _guardrail(design: "Design") -> Faults:
    if design.guard:
        control = design.control.treatment if design.control else None
        try:
            check_objective(parse(design.guard.formula), design.factors, design.outcomes, control, "guardrail")
        except FormulaError as error:
            yield "guardrail", str(error)


def _confirmation(design: "Design") -> Faults:
    if design.confirmation and not design.control:
        yield "confirmation", "A confirmation batch plays the recommendation against the control. Add a control."
    elif design.confirmation and design.total > MAX_PARTICIPANTS:
        yield "confirmation", f"A study can have at most {MAX_PARTICIPANTS:,} participants."


def _budget(design: "Design") -> Faults:
    if design.budget is None:
        return
    cost = parse(design.budget.cost)
    try:
        check_names(cost, design.factors, design.outcomes)
    except FormulaError as error:
        yield "budget.cost", str(error)
        return
    for outcome in design.outcomes:
        if outcome.name in cost.names and outcome.kind == "number" and None in (outcome.low, outcome.high):
            yield "budget.cost", f"Give '{outcome.name}' a low and a high limit, so that the worst case is known."
            return
    if any(_constraints(design)):
        return
    space = Space.of(design)
    treatments = Partition.whole(space).samples(COST_POINTS)[0]
    treatments = treatments[space.allowed(treatments)]
    if design.control_treatment is not None:
        treatments = np.vstack([treatments, design.control_treatment])
    if not np.isfinite(worst_costs(design, treatments)).all():
        yield "budget.cost", "This has no upper limit for some treatments. Look for a division by zero, or a log of 0."


def _replicates(design: "Design") -> Faults:
    # Earlier batches may have been issued before an amendment asked for replicates. Each is checked as it is drawn.
    if design.batches and design.batches[-1] < design.least_batch:
        yield "menu.replicates", f"So many replicates need batches of at least {design.least_batch:,}."
    if design.confirmation and design.confirmation < 2 * design.replicates:
        yield "confirmation", f"The replicates need a confirmation batch of at least {2 * design.replicates:,}."
