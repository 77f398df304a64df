"""Numbers as a page shows them: in the researcher's units, with no more digits than mean something."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from decimal import Decimal

from experiments_app.engine.design import Design, Factor
from experiments_app.engine.geometry.space import Space

DASH = "–"  # stands for a number that is not known
DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def exact(value: float) -> str:
    return f"{Decimal(repr(value + 0)).normalize():,f}".replace("-", "−")


def rounded(value: float | None, scale: float, digits: int = 2) -> str:
    """`value` to the decimal place at which `scale` has this many significant digits."""
    if value is None:
        return DASH
    places = digits - 1 - math.floor(math.log10(abs(scale) or abs(value) or 1))
    return f"{round(value, places) + 0:,.{max(places, 0)}f}".replace("-", "−")


def amount(value: float, scale: float, unit: str | None, *, repeated: bool = False) -> str:
    """Rounded, in its unit. Money is never cut off at tenths, and of all units only its sign is `repeated`."""
    text = rounded(value, scale)
    if not _is_currency_sign(unit):
        return text if repeated else with_unit(text, unit)
    return with_unit(rounded(value, scale, digits=3) if text[-2:-1] == "." else text, unit)


def interval(estimate: Mapping[str, float], unit: str | None = None) -> dict[str, str]:
    """An estimate and its bounds, to the precision that the interval's width supports."""
    width = estimate["high"] - estimate["low"]
    return {key: amount(estimate[key], width, unit, repeated=key != "estimate") for key in ("estimate", "low", "high")}


def with_interval(estimate: Mapping[str, float], unit: str | None = None) -> str:
    text = interval(estimate, unit)
    return f"{text['estimate']} (95% interval {text['low']} to {text['high']})"


def p_value(p: float | None) -> str:
    if p is None:
        return DASH
    return "< 0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def p_clause(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "<").replace(" ", "\N{NO-BREAK SPACE}")


def percent(share: float | None) -> str:
    if share is None:
        return DASH
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 - 1e-9 else f"{share:.0%}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def _is_currency_sign(unit: str | None) -> bool:
    return unit is not None and len(unit) == 1 and unicodedata.category(unit) == "Sc"


def with_unit(number: str, unit: str | None) -> str:
    if _is_currency_sign(unit):
        cents = "0" if number[-2:-1] == "." else ""
        return f"{unit}{number}{cents}".replace(f"{unit}−", f"−{unit}")
    return f"{number}\N{NO-BREAK SPACE}{isolated(unit)}" if unit else number


def isolated(text: str) -> str:
    """Text whose direction cannot reorder the figures beside it, as a unit in Arabic or a pasted override would."""
    text = DIRECTION_CONTROLS.sub("", text)
    leftwards = any(unicodedata.bidirectional(character) in ("R", "AL", "AN") for character in text)
    return f"\N{FIRST STRONG ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}" if leftwards else text


def labelled(name: str, unit: str | None) -> str:
    return f"{name} ({DIRECTION_CONTROLS.sub('', unit)})" if unit else name


def level(factor: Factor, value: float) -> str:
    """A factor's value: exact if it moves in steps, else to about a thousandth of its range."""
    if factor.count:
        return exact(value)
    low, high = factor.bounds
    text = rounded(value, min(value, high - low) if factor.scale == "log" else high - low, digits=4)
    return text.rstrip("0").rstrip(".") if "." in text else text


def span(factor: Factor, bounds: Sequence[float], unit: str | None = None) -> str:
    low, high = (level(factor, bound) for bound in bounds)
    if low == high:
        return with_unit(low, unit)
    return f"{low if with_unit(low, unit).startswith(low) else with_unit(low, unit)} to {with_unit(high, unit)}"


def levels(design: Design, values: Mapping[str, float]) -> list[str]:
    is_fixed = any(values == part.treatment for part in design.fixed)
    return [exact(values[f.name]) if is_fixed else level(f, values[f.name]) for f in design.factors]


def treatment(design: Design, values: Mapping[str, float]) -> str:
    texts = zip(design.factors, levels(design, values), strict=True)
    return listed([f"{f.name} {with_unit(text, f.unit)}" for f, text in texts])


def ranges(design: Design, bounds: Mapping[str, Sequence[float]]) -> str:
    return listed([f"{f.name} {span(f, bounds[f.name], f.unit)}" for f in design.factors])


def region(design: Design, bounds: Mapping[str, Sequence[float]]) -> str:
    """The box around a region. Its cubes can cross a constraint, so it is cut back, and its corners are qualified."""
    if not design.constraints:
        return ranges(design, bounds)
    return f"{ranges(design, Space.of(design).trimmed(bounds))}, where {listed(design.constraints)}"


def typeset(formula: str) -> str:
    """With the signs of print in place of a keyboard's."""
    return re.sub(r"(?<!\*)\*(?!\*)", "×", formula).replace("-", "−")


def money(design: Design, amount: float) -> str:
    text = rounded(amount, 1, digits=3 if abs(amount) < 1000 else 1).removesuffix(".00")
    return with_unit(text, design.budget.unit if design.budget else None)


def apiece(design: Design) -> str:
    """What follows an amount of the objective. One in a unit such as t/ha is already a rate."""
    return "on average" if "/" in (objective_unit(design) or "") else f"a {design.row_noun}"


def objective_name(design: Design) -> str:
    return DIRECTION_CONTROLS.sub("", design.objective.name or "") or typeset(design.formula)


def objective_is_rate(design: Design) -> bool:
    """Whether it is a yes or no outcome as it stands, whose mean people expect as a percentage."""
    binary = [outcome.name for outcome in design.outcomes if outcome.kind == "binary"]
    return design.formula in binary and not objective_unit(design)


def objective_defined(design: Design) -> str:
    """Its name with its formula, for where it is first mentioned."""
    formula = typeset(design.formula)
    return formula if objective_name(design) == formula else f"{isolated(objective_name(design))} = {formula}"


def objective_unit(design: Design) -> str | None:
    """As given, or that of the outcome if the objective is one as it stands."""
    own = (outcome.unit for outcome in design.outcomes if outcome.name == design.formula)
    return design.objective.unit or next(own, None)
