"""The recommendation under another formula, from surfaces that the full report stored. It needs no fit and no SciPy.

The mean of a formula is not the formula of the means. So a formula is expanded into terms, each a part that depends on
the outcomes times a weight that depends only on the treatment, and is answered only if each such part has a surface.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from .design import Design, DesignError
from .geometry.space import Space
from .specification.formula import Formula, FormulaError, parse
from .specification.probing import check_objective

MAX_TERMS = 64  # a product that would expand further is left whole
SAME = 1e-9  # relative: weights this near differ only by rounding
_SIGNS = {parse(f"1 {sign} 2").operation: sign for sign in ("+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=")}
_CALLS = {
    parse(call).operation: call.partition("(")[0]
    for call in ("-(1)", "+(1)", "abs(1)", "exp(1)", "log(1)", "sqrt(1)", "min(1, 2)", "max(1, 2)")
}

Terms = dict[tuple[str, ...], np.ndarray]  # the parts that are multiplied, in order, and their weight at each treatment


def recommend(design: Design, details: Mapping[str, Any], formula: str) -> dict[str, Any]:
    """The best of the stored treatments. The slices pass through the study's own recommendation."""
    stored, space = details["what_if"], Space.of(design)
    treatments = np.array(stored["treatments"], dtype=float)
    control = design.control.treatment if design.control else None
    try:
        check_objective(parse(formula), design.factors, design.outcomes, control)
        with np.errstate(all="ignore"):  # an overflow is refused there
            values, unchanged = _means(design, stored, treatments, formula)
    except FormulaError as error:
        raise DesignError({"formula": str(error)}) from None
    own, allowed = stored["own"], space.allowed(treatments)
    heights = np.where(np.array(stored["eligible"], dtype=bool) & allowed, design.sign * values, -np.inf)
    if not np.isfinite(heights).any():
        raise DesignError({"formula": "The constraints now forbid every treatment that this report looked at."})
    best = own if allowed[own] and (unchanged or heights[own] == heights.max()) else int(heights.argmax())
    shown = np.where(allowed, values, np.array(None))
    return {
        "best": space.named(treatments[best]),
        "control_wins": best == stored["control"],
        "expected": float(values[best]),
        "current": float(values[own]),
        "slices": [
            {"factor": name, "x": treatments[start:stop, k].tolist(), "mean": shown[start:stop].tolist()}
            for k, (name, (start, stop)) in enumerate(zip(space.names, stored["slices"], strict=True))
        ],
    }


def weights_of(design: Design, formula: str, treatments: np.ndarray) -> dict[str, np.ndarray]:
    """Each term's part, as a formula, and its weight at these treatments. The term with no outcome is called ''."""
    factors = {factor.name: treatments[:, k] for k, factor in enumerate(design.factors)}
    with np.errstate(all="ignore"):
        terms = _expand(parse(formula), factors)
    return {" * ".join(parts): np.broadcast_to(weight, len(treatments)) for parts, weight in terms.items()}


def _means(design: Design, stored: Mapping[str, Any], treatments: np.ndarray, formula: str) -> tuple[np.ndarray, bool]:
    """As much of the objective's own surface as the formula holds, plus the terms that make up the rest.

    Also whether the formula ranks the treatments just as the objective does.
    """
    old, new = (weights_of(design, each, treatments) for each in (design.formula, formula))
    if not all(np.isfinite(weight).all() for weight in new.values()):
        raise FormulaError("This has no value at some treatments. Look for a division by zero, or a log of 0.")
    surfaces, parts, kept = stored["terms"], [part for part in old if part], 1.0
    if set(parts) <= set(surfaces):
        before, after = (
            np.concatenate([surfaces[part]["sd"] * each.get(part, 0 * old[part]) for part in parts])
            for each in (old, new)
        )
        kept = float(np.linalg.lstsq(before[:, None], after)[0][0])
    values, unchanged = kept * np.array(stored["objective"], dtype=float), kept > 0
    for part in old | new:
        rest = new.get(part, 0) - kept * old.get(part, np.zeros(len(treatments)))
        if np.abs(rest).max() <= SAME * np.abs(new.get(part, 0)).max():
            continue
        if part and part not in surfaces:
            raise FormulaError(
                f"This needs the average of {part} at each treatment, which the report does not hold. Change the "
                f"numbers and factors that multiply or are added to: {'; '.join(surfaces) or 'the objective'}."
            )
        values = values + rest * (np.array(surfaces[part]["mean"]) if part else 1)
        unchanged = unchanged and not part and not np.ptp(rest)
    if not np.isfinite(values).all():
        raise FormulaError("This gives numbers too large to work with. Use smaller ones.")
    return values, unchanged


def _expand(formula: Formula, factors: Mapping[str, np.ndarray]) -> Terms:
    if set(formula.names) <= set(factors):
        return {(): formula(factors)}
    operation, operands = formula.operation, formula.operands
    if operation in (np.negative, np.positive):
        return {parts: operation(weight) for parts, weight in _expand(operands[0], factors).items()}
    if operation in (np.add, np.subtract):
        left, right = (_expand(operand, factors) for operand in operands)
        return {parts: operation(left.get(parts, 0), right.get(parts, 0)) for parts in left | right}
    if operation in (np.multiply, np.divide):
        left, right = (_expand(operand, factors) for operand in operands)
        if operation is np.divide:
            right = {(): 1 / right[()]} if set(right) == {()} else {(f"(1 / {_text(operands[1])})",): np.array(1.0)}
        if len(left) * len(right) <= MAX_TERMS:
            terms: Terms = {}
            for a, b in product(left, right):
                parts = tuple(sorted(a + b))
                terms[parts] = terms.get(parts, 0) + left[a] * right[b]
            return terms
    return {(_text(formula),): np.array(1.0)}


def _text(formula: Formula) -> str:
    """The same for any two spellings that are read alike."""
    if formula.operation is None:
        return str(formula.leaf).removesuffix(".0")
    operands = [_text(operand) for operand in formula.operands]
    if formula.operation in _SIGNS:
        return f"({f' {_SIGNS[formula.operation]} '.join(operands)})"
    name, inside = _CALLS[formula.operation], ", ".join(operands)
    return f"({name}{inside})" if name in "+-" else f"{name}({inside})"
