"""Trying an objective on the treatments and outcomes a design allows, before anyone is enrolled."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from ..geometry.space import Space
from .formula import Formula, FormulaError
from .variables import Factor, Outcome

TREATMENTS = 2048  # with CASES, keeps the longest formula's check to a fraction of a second
CASES = 64
# An outcome with no limits may take values at which the formula has none, as in log(income). That is the formula's
# fault only if every one of these fails.
TYPICAL = (1.37, 0.037, 1.37e6, -1.37)


def check_names(formula: Formula, factors: Sequence[Factor], outcomes: Sequence[Outcome]) -> None:
    known = [factor.name for factor in factors] + [outcome.name for outcome in outcomes]
    for name in formula.names:
        if name not in known:
            raise FormulaError(f"'{name}' is not a factor or an outcome. The names are {', '.join(known)}.")


def check_objective(
    formula: Formula,
    factors: Sequence[Factor],
    outcomes: Sequence[Outcome],
    control: Mapping[str, float] | None,
    role: str = "objective",
) -> None:
    check_names(formula, factors, outcomes)
    outcomes = [outcome for outcome in outcomes if outcome.name in formula.names]
    if not outcomes:
        raise FormulaError(f"The {role} must use at least one outcome.")
    factors = [factor for factor in factors if factor.name in formula.names]
    treatments = _treatments(factors, formula.numbers)
    _check_divisors(formula, factors, treatments)
    if control:
        treatments = {name: np.append(column, control[name]) for name, column in treatments.items()}
    _check_values(formula, treatments, outcomes)


def _treatments(factors: Sequence[Factor], numbers: Sequence[float]) -> dict[str, np.ndarray]:
    """A grid over the factors, then points at the numbers in the formula, where trouble is likeliest."""
    if not factors:
        return {}
    space = Space(factors)
    line = np.linspace(0, 1, int(TREATMENTS ** (1 / space.d)))
    points = [np.array(list(itertools.product(line, repeat=space.d)))]
    suspects = np.array([0, 1, *numbers, *np.negative(numbers)])
    points.append(space.by_axis(lambda axis: axis.unit(np.clip(suspects, axis.low, axis.high))))
    return dict(zip(space.names, space.deliverable(np.vstack(points)).T, strict=True))


def _check_divisors(formula: Formula, factors: Sequence[Factor], treatments: Mapping[str, np.ndarray]) -> None:
    """A divisor that changes sign along an unbroken range is zero somewhere between the points tried."""
    unbroken = {factor.name for factor in factors if factor.count is None}
    for divisor in formula.divisors:
        if set(divisor.names) <= set(treatments) and unbroken & set(divisor.names):
            values = divisor(treatments)
            if (values < 0).any() and (values > 0).any():
                raise FormulaError(f"This divides by zero within the range of {' and '.join(divisor.names)}.")


def _cases(outcomes: Sequence[Outcome]) -> np.ndarray:
    """(case, outcome) combinations of the outcomes' limits, with NaN for 'any typical value'."""
    levels = [
        [0, 1] if outcome.kind == "binary" else [np.nan, *(x for x in (outcome.low, outcome.high) if x is not None)]
        for outcome in outcomes
    ]
    for level, outcome in zip(levels, outcomes, strict=True):
        if outcome.zero_when and 0 not in level:
            level.append(0)
    if np.prod([len(level) for level in levels]) <= CASES:
        return np.array(list(itertools.product(*levels)), dtype=float)
    rng = np.random.default_rng(0)
    return np.column_stack([[level[0], level[1 % len(level)], *rng.choice(level, CASES)] for level in levels])


def _typical(outcome: Outcome, value: float) -> float:
    if outcome.low is not None and outcome.high is not None:
        return outcome.low + (outcome.high - outcome.low) * abs(value) / (1 + abs(value))
    if outcome.low is not None:
        return outcome.low + abs(value)
    return value if outcome.high is None else outcome.high - abs(value)


def _check_values(formula: Formula, treatments: Mapping[str, np.ndarray], outcomes: Sequence[Outcome]) -> None:
    cases = _cases(outcomes)
    failed = np.array(True)
    for value, order in itertools.product(TYPICAL, (1, -1)):
        # Outcomes differ from each other, both ways round, so that log(after - before) has a value.
        columns = {
            outcome.name: np.where(np.isnan(case), _typical(outcome, value * 1.1 ** (order * k)), case)[:, None]
            for k, (outcome, case) in enumerate(zip(outcomes, cases.T, strict=True))
        }
        failed = failed & np.isnan(formula({**treatments, **columns}))
        if not failed.any():
            return
    case, point = np.argwhere(failed)[0]
    culprits = {name: column[point] for name, column in treatments.items()}
    culprits |= {outcome.name: x for outcome, x in zip(outcomes, cases[case], strict=True) if not np.isnan(x)}
    when = " and ".join(f"{name} is {x:g}" for name, x in culprits.items())
    raise FormulaError(
        f"This has no value{' when ' if when else ''}{when}. "
        "Look for a division by zero, the log or root of too low a number, or too large a power."
    )
