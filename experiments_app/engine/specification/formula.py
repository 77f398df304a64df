"""Arithmetic on named columns: a whitelist over Python's syntax tree, mapped to NumPy and never executed."""

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

MAX_LENGTH = 500
MAX_DEPTH = 40  # far beyond a sum over every outcome, far below Python's recursion limit
LARGEST_VALUE = 1e300  # leaves room in a float to sum it over the largest study
ROUNDING = 1e-12  # relative: above a formula's float error, below the finest step

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
_OF_ONE: dict[str, Callable[..., Any]] = {"abs": np.abs, "exp": np.exp, "log": np.log, "sqrt": np.sqrt}
_OF_MANY: dict[str, Callable[..., Any]] = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
_SIGNS = str.maketrans({"−": "-", "–": "-", "×": "*", "÷": "/", "≤": "<=", "≥": ">="})
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<sign>\*\*|[<>=!]=|[-+*/^(),<>=!])"
    r"|(?P<word>[^-+*/^(),<>=!\s]+)(?P<called>\s*\()?"
)
_COMPARISON = re.compile(r"[<>=!]=|[<>]")
_COMMA_IN_NUMBER = re.compile(r"\b[0-9]+,[0-9]")
_GRAMMAR = (
    "Write it with numbers (such as 3.5), names, + - * / ^, brackets, single comparisons "
    "and abs, exp, log, sqrt, min or max."
)


class FormulaError(ValueError):
    """Why a formula cannot be used, as a sentence."""


@dataclass(frozen=True)
class Formula:
    """A leaf (a name or a number), or an operation on smaller formulas."""

    leaf: str | float = 0.0
    operation: Callable[..., Any] | None = None
    operands: tuple["Formula", ...] = ()

    def __call__(self, columns: Mapping[str, Any]) -> np.ndarray:
        """The value, broadcast over the columns; NaN wherever any step of the working has none, or too large a one."""
        if self.operation is None:
            value = np.asarray(columns[self.leaf] if isinstance(self.leaf, str) else self.leaf, dtype=float)
            return np.where(np.abs(value) <= LARGEST_VALUE, value, np.nan)
        operands = [operand(columns) for operand in self.operands]
        with np.errstate(all="ignore"):
            value = self.operation(*operands)
        # A comparison, or a power of 0, would turn a missing value into a number.
        return np.where(reduce(np.logical_or, map(np.isnan, operands), np.abs(value) > LARGEST_VALUE), np.nan, value)

    def parts(self) -> Iterator["Formula"]:
        yield self
        for operand in self.operands:
            yield from operand.parts()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part.leaf for part in self.parts() if isinstance(part.leaf, str)))

    @property
    def numbers(self) -> list[float]:
        return [part.leaf for part in self.parts() if not part.operands and not isinstance(part.leaf, str)]

    @property
    def divisors(self) -> list["Formula"]:
        return [part.operands[1] for part in self.parts() if part.operation is np.divide]


@lru_cache(maxsize=128)
def parse(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"Use at most {MAX_LENGTH} characters.")
    if _COMMA_IN_NUMBER.search(text):  # max(0, price - 3,5) would be the greatest of three
        raise FormulaError("Write decimals with a point, as in 3.5, and put a space after any comma.")
    source, leaves = _as_python(text)
    try:
        tree = ast.parse(source, mode="eval")
    except SyntaxError:
        raise FormulaError(f"This formula is incomplete, or lacks a sign or a bracket. {_GRAMMAR}") from None
    return _build(tree.body, leaves, depth=0)


@lru_cache(maxsize=128)
def sides(text: str) -> tuple[str, str, str]:
    """A comparison's left side, sign and right side."""
    parse(text)
    text = text.translate(_SIGNS)
    for sign in _COMPARISON.finditer(text):
        left = text[: sign.start()]
        if left.count("(") == left.count(")"):
            return left.strip(), sign[0], text[sign.end() :].strip()
    raise FormulaError("Write a comparison, with <= or >= between its two sides and no brackets around the whole.")


def holds(comparison: str, columns: Mapping[str, Any]) -> np.ndarray:
    """Where a comparison is true. Sides that differ only by rounding error are equal, so that 0.1 + 0.2 <= 0.3."""
    left, sign, right = sides(comparison)
    a, b = parse(left)(columns), parse(right)(columns)
    gap = np.where(np.abs(a - b) <= ROUNDING * np.maximum(np.abs(a), np.abs(b)), 0, a - b)
    return np.asarray(parse(f"gap {sign} 0")({"gap": gap}) == 1)


def _as_python(text: str) -> tuple[str, dict[str, str | float]]:
    """Swap names and numbers for placeholders, so that `yield` is a name and every number is a float."""
    words: list[str] = []
    leaves: dict[str, str | float] = {}
    for token in _TOKEN.finditer(text.translate(_SIGNS)):
        word = token["word"]
        if token["sign"]:
            words.append("**" if token["sign"] == "^" else token["sign"])
        elif word and not word.isidentifier():
            raise FormulaError(f"'{word}' cannot be part of a formula. {_GRAMMAR}")
        elif token["called"]:
            if word.lower() not in _OF_ONE | _OF_MANY:
                raise FormulaError(f"'{word}' is not a known function. {_GRAMMAR}")
            words.append(f"{word.lower()}(")
        else:
            words.append(f"_{len(leaves)}")
            leaves[words[-1]] = word or float(token["number"])
    return " ".join(words), leaves


def _build(node: ast.expr, leaves: Mapping[str, str | float], depth: int) -> Formula:
    if depth > MAX_DEPTH:
        raise FormulaError(f"This formula is nested more than {MAX_DEPTH} deep. Simplify it.")
    match node:
        case ast.Name(id=placeholder):
            return Formula(leaf=leaves[placeholder])
        case ast.UnaryOp(op=sign, operand=only) if type(sign) in _OPERATORS:
            operation, operands = _OPERATORS[type(sign)], [only]
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            operation, operands = _OPERATORS[type(operator)], [left, right]
        case ast.Compare(left=left, ops=[comparison], comparators=[right]):
            operation, operands = _OPERATORS[type(comparison)], [left, right]
        case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if name in _OF_ONE:
            operation, operands = _OF_ONE[name], [only]
        case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as several, keywords=[]) if name in _OF_MANY:
            operation, operands = _OF_MANY[name], list(several)
        case _:
            raise FormulaError(f"Part of this formula cannot be read. {_GRAMMAR}")
    return Formula(operation=operation, operands=tuple(_build(operand, leaves, depth + 1) for operand in operands))
