"""Interval arithmetic: bounds on a formula while each of its names stays within a range."""

import itertools
from collections.abc import Mapping

import numpy as np

from .formula import Formula

Range = tuple[np.ndarray, np.ndarray]


def bounds_of(formula: Formula, ranges: Mapping[str, Range]) -> Range:
    """NaN where there is no bound. Exact if no name is repeated, and otherwise too wide."""
    with np.errstate(all="ignore"):
        return _range(formula, ranges)


def _range(formula: Formula, ranges: Mapping[str, Range]) -> Range:
    operation, leaf = formula.operation, formula.leaf
    if operation is None:
        return ranges[leaf] if isinstance(leaf, str) else (np.array(leaf), np.array(leaf))
    operands = [_range(operand, ranges) for operand in formula.operands]
    (low, high), (last_low, last_high) = operands[0], operands[-1]
    if operation in (np.equal, np.not_equal):
        always, ever = (low == last_high) & (high == last_low), (low <= last_high) & (last_low <= high)
        return (1.0 * always, 1.0 * ever) if operation is np.equal else (1.0 - ever, 1.0 - always)
    if len(operands) > 2:  # min and max rise with every operand
        return operation(*(ends[0] for ends in operands)), operation(*(ends[1] for ends in operands))
    # Every other operation is monotone in each operand, on either side of 0.
    stops = [(start, np.clip(0, start, stop), stop) for start, stop in operands]
    values = np.array(np.broadcast_arrays(*(operation(*corner) for corner in itertools.product(*stops))), dtype=float)
    unbounded = ~np.isfinite(values).all(0)
    return np.where(unbounded, np.nan, values.min(0)), np.where(unbounded, np.nan, values.max(0))
