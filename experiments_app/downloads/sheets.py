"""A batch's sheet: as CSV, as a workbook, and as lists to print."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from django.http import FileResponse, Http404, StreamingHttpResponse

from experiments_app.engine.design import Outcome
from experiments_app.models import Batch, Study
from experiments_app.reads import queries
from experiments_app.tabular import number_text, text_cell, workbook
from experiments_app.tabular.output.writing import EXCEL_ROWS

from .responses import csv_response, file_name
from .stretches import Stretch, stretches

MOST_LISTED = 20_000  # rows at once: some 600 printed pages, and about what a browser lays out without stalling


def sheet_csv(study: Study, batch: Batch) -> StreamingHttpResponse:
    return csv_response(study, f"{_title(batch)}.csv", *sheet_table(study, batch, number_text, text_cell))


def sheet_xlsx(study: Study, batch: Batch) -> FileResponse:
    if batch.size >= EXCEL_ROWS:
        raise Http404(f"Excel holds at most {EXCEL_ROWS - 1:,} rows. Download the sheet as CSV.")
    packing = [[*entry["treatment"].values(), entry["rows"]] for entry in queries.packing_list(study, batch)]
    factors, measures = study.design.factors, study.design.measures
    header, rows = sheet_table(study, batch, float, str)
    numbered = ((code, int(row), *cells, *[""] * len(measures)) for code, row, *cells in rows)
    tips = {factor.name: factor.unit for factor in factors if factor.unit}
    tips |= {measure.name: _tip(measure) for measure in measures}
    sheets: dict[str, Any] = {
        "Sheet": ([*header, *(each.name for each in measures)], numbered),
        "Packing": ([*(factor.name for factor in factors), "rows"], packing),
    }
    book = workbook(sheets, tips)
    return FileResponse(book, as_attachment=True, filename=file_name(study, f"{_title(batch)}.xlsx"))


def _tip(measure: Outcome) -> str:
    number = f"In {measure.unit}" if measure.unit else "A number"
    wanted = "1 for yes or 0 for no" if measure.kind == "binary" else number
    return f"{wanted}. Leave it blank if there is no result."


def sheet_lists(
    study: Study, batch: Batch, by: str | None, part: range | None = None
) -> tuple[list[str], dict[str, list[list[str]]]]:
    """The header, and the rows of each "stratum" or "cluster". One list under "" if the roster has no such column."""
    header, rows = sheet_table(study, batch, number_text, str, part)
    column = getattr(study.design.roster, by, None) if by in ("stratum", "cluster") else None
    at = header.index(column) if column else None
    lists = defaultdict(list)
    for row in rows:
        lists["" if at is None else row[at]].append(list(row))
    return header, dict(sorted(lists.items()))


def roster_columns(study: Study) -> dict[str, int]:
    """The roster's columns on a sheet, each with its place among a unit's id, stratum, cluster and carried cells."""
    layout = study.design.roster
    names = [layout.id, layout.stratum, layout.cluster, *layout.carry] if layout else []
    return {name: names.index(name) for name in names if name}


def _title(batch: Batch) -> str:
    return f"{'void-' * (batch.status == Batch.Status.VOID)}batch-{batch.number}"


def sheet_table(
    study: Study, batch: Batch, number: Callable[[float], Any], text: Callable[[str], str], rows: range | None = None
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """The header and the rows. `number` writes each level of a factor, and `text` each cell from the roster."""
    shown = roster_columns(study)
    fields = ["unit__label", "unit__stratum", "unit__cluster", "unit__carried"] if study.design.roster else []

    def cells(stretch: Stretch) -> Iterator[tuple[Any, ...]]:
        (codes, *units), (levels, arms), choice = stretch.read(["code", *fields], ["levels", "arm"])
        if units:
            units[-1:] = map(list, zip(*units[-1], strict=True))  # a column for each carried cell
        menu = [*(list(map(number, column)) for column in zip(*levels, strict=True)), arms]
        return zip(
            codes,
            map(str, range(stretch.rows.start + 1, stretch.rows.stop + 1)),
            *(map(text, units[at]) for at in shown.values()),
            *(np.array(column, object)[choice].tolist() for column in menu),
            strict=True,
        )

    header = ["assignment_id", "row", *shown, *(factor.name for factor in study.design.factors), "arm"]
    return header, chain.from_iterable(map(cells, stretches(batch, rows)))
