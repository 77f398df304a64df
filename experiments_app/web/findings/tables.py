"""The numbers behind each chart, as tables of text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from experiments_app.charts import Z_95
from experiments_app.engine.decision import Cube
from experiments_app.engine.design import Design, Factor
from experiments_app.prose.figures import labelled, level, percent, rounded, span

FATES = {
    "live": "Live",
    "reinstated": "Reinstated",
    "eliminated": "Just eliminated",
    "out": "Eliminated earlier",
    "forbidden": "Forbidden",
}
BAND = ("mean", "low", "high")
BAND_HEAD = ("Estimate", "95% interval from", "to")
CURVE_ROWS = 25  # about as many points as the eye takes from a curve
SAMPLE_ROWS = 5  # of a file, to show how it was read
MAP_ROWS = 12  # along each side of a map


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    wordy: Sequence[int] = (0,)  # the columns that the report sets as words and not as numbers
    whole: str = ""  # the address of all the rows, if these are only some


def cube_table(design: Design, cubes: Sequence[Cube], after: int) -> Table:
    order, columns = list(FATES), {}
    cubes = sorted(cubes, key=lambda cube: (order.index(cube.fate), cube.start))
    if estimates := [cube.estimate for cube in cubes if cube.estimate is not None]:
        spread = max(estimates) - min(estimates)
        columns["Estimate"] = [rounded(cube.estimate, spread) for cube in cubes]
    if any(cube.chance is not None for cube in cubes):
        columns["Chance of the best"] = [percent(cube.chance) for cube in cubes]
    rows = [
        [*(span(factor, cube.bounds[factor.name]) for factor in design.factors), FATES[cube.fate], *numbers]
        for cube, *numbers in zip(cubes, *columns.values(), strict=True)
    ]
    caption = f"Cubes after batch {after}" if after else "Cubes at the start"
    return Table(caption, [*factor_labels(design), "Status", *columns], rows)


def region_table(design: Design, region: Sequence[Mapping[str, Sequence[float]]], caption: str) -> Table:
    rows = [[span(factor, part[factor.name]) for factor in design.factors] for part in region]
    return Table(caption, factor_labels(design), rows, wordy=range(len(design.factors)))


def response_tables(design: Design, picture: Mapping[str, Any]) -> list[Table]:
    tables = _map_tables(design, picture["map"]) if picture["map"] else []
    tables += curve_tables(design, picture["slices"], "Estimate")
    if control := picture["control"]:
        row = [f"{control['count']:,}", *(rounded(control[key], control["high"] - control["low"]) for key in BAND)]
        tables.append(Table("The control", [counting(design), *BAND_HEAD], [row]))
    return [*tables, _observed_table(design, picture["points"])]


def curve_tables(design: Design, slices: Sequence[Mapping[str, Any]], title: str) -> list[Table]:
    tables, factors = [], {factor.name: factor for factor in design.factors}
    others = ", with the other factors at their best" if len(factors) > 1 else ""
    for curve in slices:
        factor = factors[curve["factor"]]
        width = min(
            (high - low for low, high in zip(curve["low"], curve["high"], strict=True) if low is not None), default=0
        )
        rows = [
            [_position(factor, curve["x"][i]), *(rounded(curve[k][i], width) for k in BAND)]
            for i in _thinned(len(curve["x"]), CURVE_ROWS)
        ]
        header = [labelled(factor.name, factor.unit), *BAND_HEAD]
        tables.append(Table(f"{title} by {factor.name}{others}", header, rows))
    return tables


def _map_tables(design: Design, grid: Mapping[str, Any]) -> list[Table]:
    """A two-way table for each of the two maps."""
    first, second = design.factors
    error = min((sd for row in grid["sd"] for sd in row if sd is not None), default=0)
    down, across = (_thinned(len(grid[side]), MAP_ROWS) for side in "xy")
    header = [labelled(first.name, first.unit), *(_position(second, grid["y"][j]) for j in across)]

    def table(title: str, key: str, times: float) -> Table:
        cells = [[rounded(value and times * value, 2 * Z_95 * error) for value in row] for row in grid[key]]
        rows = [[_position(first, grid["x"][i]), *(cells[j][i] for j in across)] for i in down]
        return Table(f"{title}, with {labelled(second.name, second.unit)} across", header, rows)

    return [table("Estimate", "mean", 1), table("Uncertainty (±, 95%)", "sd", Z_95)]


def _observed_table(design: Design, points: Sequence[Mapping[str, Any]]) -> Table:
    means = [point["mean"] for point in points] or [0.0]
    rows = [
        [
            *(_position(f, value) for f, value in zip(design.factors, point["treatment"], strict=True)),
            f"{point['count']:,}",
            rounded(point["mean"], max(means) - min(means)),
        ]
        for point in sorted(points, key=lambda point: point["treatment"])
    ]
    return Table("Observed averages, adjusted for batch", [*factor_labels(design), counting(design), "Average"], rows)


def _position(factor: Factor, value: float) -> str:
    """A place along a chart's axis, which need not be on one of the factor's steps."""
    low, high = factor.bounds
    return level(factor.model_copy(update={"low": low, "high": high, "step": None, "values": None}), value)


def _thinned(count: int, most: int) -> list[int]:
    return sorted({*range(0, count, -(-count // most)), count - 1}) if count else []


def counting(design: Design) -> str:
    """The heading of a column of counts."""
    return f"{design.size_noun.capitalize()}s"


def factor_labels(design: Design) -> list[str]:
    return [labelled(factor.name, factor.unit) for factor in design.factors]
