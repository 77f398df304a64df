"""A record's rows as CSV tables, and back. Sheets, entries, rows and units are numbered from 1."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.sheet import Menu, Sheet
from experiments_app.engine.specification.fieldwork import RosterLayout
from experiments_app.tabular import csv_lines, text_cell
from experiments_app.tabular.output.writing import number_texts

from .record import OBSERVATION, BadBundle, Documents, Record
from .units import STRETCH, Units, stretches

Table = tuple[list[str], Iterable[Sequence[Any]]]


def headers(design: Design) -> dict[str, list[str]]:
    entry = ["entry", "arm", "cube", "probability", *(factor.name for factor in design.factors)]
    found = {
        "menus.csv": ["sheet", *entry],
        "sheets.csv": ["sheet", "batch", "row", "assignment_id", "unit", *entry],
        "observations.csv": ["sheet", "row", "assignment_id", "probability", "upload", "outcome", "value"],
    }
    if layout := design.roster:
        named = filter(None, [layout.id, layout.stratum, layout.cluster, layout.wave])
        found["units.csv"] = ["unit", *named, *layout.covariates]
    return found


def tables(record: Record) -> dict[str, Iterable[str]]:
    """The text of each, in pieces.

    Only the roster has cells that may need quoting. The other tables' lines are joined, which is far quicker.
    """
    header, places = headers(record.design), range(len(record.sheets))
    writers = {"menus.csv": _menu_lines, "sheets.csv": _sheet_lines, "observations.csv": _observation_lines}
    found: dict[str, Iterable[str]] = {
        name: chain(csv_lines(header[name], []), *(lines(record, place) for place in places))
        for name, lines in writers.items()
    }
    if layout := record.design.roster:
        found["units.csv"] = csv_lines(header["units.csv"], _unit_rows(record.units, layout))
    return found


def read_record(documents: Documents, files: Mapping[str, Iterable[str]]) -> Record:
    """Reads only the columns that the others follow from."""
    design = Design.from_dict(documents.protocols[-1].document)
    units = Units.gather(design, _read_units(design.roster, files["units.csv"]) if design.roster else [])
    sheets = _read_sheets(design, documents, files["menus.csv"], files["sheets.csv"])
    return Record(documents, sheets, _read_observations(design, documents, files["observations.csv"]), units)


def _entries(menu: Menu, chosen: np.ndarray) -> list[str]:
    """Each of these entries as the end of a line."""
    distinct, which = np.unique(chosen, return_inverse=True)
    cubes = ["" if cube < 0 else str(cube + 1) for cube in menu.cube[distinct].tolist()]
    numbers = map(number_texts, [menu.probability[distinct], *menu.treatments[distinct].T])
    cells = zip(map(str, (distinct + 1).tolist()), menu.arm[distinct].tolist(), cubes, *numbers, strict=True)
    return list(np.array([f"{','.join(each)}\r\n" for each in cells], object)[which])


def _menu_lines(record: Record, place: int) -> Iterator[str]:
    menu = record.sheets[place].menu
    for part in stretches(len(menu)):
        yield "".join(f"{place + 1},{entry}" for entry in _entries(menu, np.arange(part.start, part.stop)))


def _sheet_lines(record: Record, place: int) -> Iterator[str]:
    sheet, opening = record.sheets[place], f"{place + 1},{record.documents.sheets[place].number}"
    for part in stretches(len(sheet)):
        rows = np.arange(part.start, part.stop)
        units = [""] * len(rows) if sheet.unit is None else (sheet.unit[part] + 1).tolist()
        columns = (rows + 1).tolist(), record.ids(place, rows), units, _entries(sheet.menu, sheet.choice[part])
        yield "".join([f"{opening},{row},{code},{unit},{end}" for row, code, unit, end in zip(*columns, strict=True)])


def _observation_lines(record: Record, place: int) -> Iterator[str]:
    sheet, names = record.sheets[place], np.array([each.name for each in record.design.measures], object)
    for part in stretches(len(record.observations[place])):
        stored = record.observations[place][part]
        cells = zip(
            repeat(str(place + 1)),
            map(str, (stored["row"] + 1).tolist()),
            record.ids(place, stored["row"]),
            number_texts(sheet.menu.probability[sheet.choice[stored["row"]]]).tolist(),
            map(str, stored["upload"].tolist()),
            names[stored["measure"]].tolist(),
            number_texts(stored["value"]).tolist(),
        )
        yield "\r\n".join(map(",".join, cells)) + "\r\n"


def _unit_rows(units: Units, layout: RosterLayout) -> Iterator[Sequence[Any]]:
    for part in stretches(len(units)):
        some = units[part]
        names = (map(_guarded, column) for column in some.named(layout))
        waves = [some.wave.tolist()] if layout.wave else []
        numbers = range(part.start + 1, part.stop + 1)
        yield from zip(numbers, *names, *waves, *map(number_texts, some.covariates.T), strict=True)


def _guarded(text: str) -> str:
    """Safe in a spreadsheet, and always undone by dropping one leading apostrophe."""
    return f"'{text}" if text.startswith("'") else text_cell(text)


def _read_sheets(design: Design, documents: Documents, menus: Iterable[str], rows: Iterable[str]) -> list[Sheet]:
    factors, count = tuple(factor.name for factor in design.factors), len(documents.sheets)
    entry = [("arm", "U16"), ("cube", int), ("probability", float), ("levels", float, (len(factors),))]
    entries = _by_sheet(menus, count, entry, range(2, 5 + len(factors)), {3: lambda cube: int(cube or 0)})
    drawn = _by_sheet(rows, count, [("unit", int), ("entry", int)], [4, 5], {4: lambda unit: int(unit or 0)})
    sheets = []
    for issued, listed, chosen in zip(documents.sheets, entries, drawn, strict=True):
        if len(chosen) != issued.size:
            raise BadBundle("sheets.csv disagrees with the rest of the bundle.")
        menu = Menu(listed["levels"].copy(), listed["arm"].copy(), listed["cube"] - 1, listed["probability"].copy())
        unit = chosen["unit"] - 1 if design.roster else None
        sheets.append(Sheet(factors, menu, chosen["entry"] - 1, unit, issued.cost))
    return sheets


def _read_observations(design: Design, documents: Documents, lines: Iterable[str]) -> list[np.ndarray]:
    measures, revisions = [each.name for each in design.measures], [each.revision for each in documents.uploads]
    observations = _by_sheet(lines, len(documents.sheets), OBSERVATION, [4, 1, 5, 6], {5: measures.index})
    for stored in observations:
        stored["row"] -= 1
        if not ((stored["row"] >= 0) & np.isin(stored["upload"], revisions) & np.isfinite(stored["value"])).all():
            raise BadBundle("observations.csv has a row, an upload or a value that cannot be.")
    return observations


def _by_sheet(
    lines: Iterable[str], sheets: int, fields: Any, columns: Iterable[int], converters: dict[int | str, Any]
) -> list[np.ndarray]:
    """For each sheet, these columns of its rows. A row of no sheet is left out, which the table's hash then shows."""
    dtype, used = np.dtype([("sheet", int), ("cells", fields)]), [0, *columns]
    found = [[np.empty(0, fields)] for _ in range(sheets)]
    for part in _after_header(lines):
        rows = np.loadtxt(part, dtype, delimiter=",", comments=None, usecols=used, converters=converters, ndmin=1)
        for number in np.intersect1d(rows["sheet"], np.arange(1, sheets + 1)):
            found[number - 1].append(rows["cells"][rows["sheet"] == number])
    return list(map(np.concatenate, found))


def _read_units(layout: RosterLayout, lines: Iterable[str]) -> Iterator[list[Any]]:
    for part in _after_header(csv.reader(lines)):
        columns, blank = islice(zip(*part, strict=True), 1, None), [""] * len(part)
        used = layout.id, layout.stratum, layout.cluster
        names = [[cell.removeprefix("'") for cell in next(columns, ())] if name else blank for name in used]
        waves = list(map(int, next(columns, ()))) if layout.wave else blank
        covariates = np.array([[cell or "nan" for cell in column] for column in columns], float)
        yield [*names, waves, covariates.reshape(len(layout.covariates), len(part)).T]


def _after_header(rows: Iterable[Any]) -> Iterator[list[Any]]:
    remaining = islice(rows, 1, None)
    while part := list(islice(remaining, STRETCH)):
        yield part
