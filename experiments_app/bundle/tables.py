"""A record's rows as CSV tables, and back."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, groupby
from operator import itemgetter
from typing import Any

import numpy as np

from experiments_app.engine import Design
from experiments_app.engine.sheet import Menu, Sheet
from experiments_app.tabular import number_text, text_cell
from experiments_app.tabular.output.writing import CHUNK_ROWS, number_texts

from .record import OBSERVATION, Documents, Record

Table = tuple[list[str], Iterable[Sequence[Any]]]


def tables(record: Record) -> dict[str, Table]:
    """Sheets, entries, rows and units are numbered from 1."""
    design, places = record.design, range(len(record.sheets))
    entry = ["entry", "arm", "cube", "probability", *(factor.name for factor in design.factors)]
    found: dict[str, Table] = {
        "menus.csv": (
            ["sheet", *entry],
            ((place + 1, *cells) for place in places for cells in _entries(record.sheets[place].menu)),
        ),
        "sheets.csv": (
            ["sheet", "batch", "row", "assignment_id", "unit", *entry],
            chain.from_iterable(_sheet_rows(record, place) for place in places),
        ),
        "observations.csv": (
            ["sheet", "row", "assignment_id", "probability", "upload", "outcome", "value"],
            chain.from_iterable(_observation_rows(record, place) for place in places),
        ),
    }
    if layout := design.roster:
        used = [layout.id, layout.stratum, layout.cluster, layout.wave]
        rows = (
            (number, *compress([*map(_guarded, names), wave], used), *(_number(value) for value in covariates))
            for number, (*names, wave, covariates) in enumerate(record.units, 1)
        )
        found["units.csv"] = (["unit", *filter(None, used), *layout.covariates], rows)
    return found


def read_record(documents: Documents, files: dict[str, Iterable[str]]) -> Record:
    """Reads only the columns that the others follow from."""
    design = Design.from_dict(documents.protocols[-1].document)
    factors, measures = tuple(each.name for each in design.factors), [each.name for each in design.measures]
    menus, sheets = {place: _menu(list(rows)) for place, rows in _by_sheet(files["menus.csv"])}, []
    for place, rows in _by_sheet(files["sheets.csv"]):
        unit, choice = np.fromiter(((row[4] or 0, row[5]) for row in rows), (np.int64, 2)).T - 1
        cost = documents.sheets[place].cost
        sheets.append(Sheet(factors, menus[place], choice, unit if design.roster else None, cost))
    observations = [np.empty(0, OBSERVATION) for _ in sheets]
    for place, rows in _by_sheet(files["observations.csv"]):
        cells = ((int(row[4]), int(row[1]) - 1, measures.index(row[5]), float(row[6])) for row in rows)
        observations[place] = np.fromiter(cells, OBSERVATION)
    return Record(documents, sheets, observations, list(_units(design, files)))


def _number(value: float | None) -> str:
    return "" if value is None else number_text(value)


def _guarded(text: str) -> str:
    """Safe in a spreadsheet, and always undone by dropping one leading apostrophe."""
    return f"'{text}" if text.startswith("'") else text_cell(text)


def _entries(menu: Menu) -> list[tuple[object, ...]]:
    cubes = ["" if cube < 0 else cube + 1 for cube in menu.cube.tolist()]
    numbers = (map(number_text, column.tolist()) for column in [menu.probability, *menu.treatments.T])
    return list(zip(range(1, len(menu) + 1), menu.arm.tolist(), cubes, *numbers, strict=True))


def _sheet_rows(record: Record, place: int) -> Iterator[Sequence[object]]:
    sheet, number = record.sheets[place], record.documents.sheets[place].number
    entries, units = _entries(sheet.menu), [""] * len(sheet) if sheet.unit is None else (sheet.unit + 1).tolist()
    for row, (code, unit, entry) in enumerate(zip(record.ids(place), units, sheet.choice.tolist(), strict=True), 1):
        yield place + 1, number, row, code, unit, *entries[entry]


def _observation_rows(record: Record, place: int) -> Iterator[Sequence[object]]:
    sheet, ids, names = record.sheets[place], record.ids(place), [each.name for each in record.design.measures]
    chances = number_texts(sheet.menu.probability)[sheet.choice]
    for start in range(0, len(record.observations[place]), CHUNK_ROWS):
        for upload, row, measure, value in record.observations[place][start : start + CHUNK_ROWS].tolist():
            yield place + 1, row + 1, ids[row], chances[row], upload, names[measure], number_text(value)


def _body(lines: Iterable[str]) -> Iterator[list[str]]:
    rows = csv.reader(lines)
    next(rows, None)
    return rows


def _by_sheet(lines: Iterable[str]) -> Iterator[tuple[int, Iterator[list[str]]]]:
    return ((int(sheet) - 1, rows) for sheet, rows in groupby(_body(lines), itemgetter(0)))


def _menu(rows: list[list[str]]) -> Menu:
    numbers = np.array([row[4:] for row in rows], dtype=float)
    cube = np.array([int(row[3] or 0) - 1 for row in rows])
    return Menu(numbers[:, 1:], np.array([row[2] for row in rows]), cube, numbers[:, 0])


def _units(design: Design, files: dict[str, Iterable[str]]) -> Iterator[tuple[object, ...]]:
    if layout := design.roster:
        for row in _body(files["units.csv"]):
            cells = iter(row[1:])
            names = [next(cells).removeprefix("'") if used else "" for used in (True, layout.stratum, layout.cluster)]
            wave = int(next(cells)) if layout.wave else None
            yield *names, wave, [float(cell) if cell else None for cell in cells]
