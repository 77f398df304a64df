"""A batch's sheet: as CSV, as a workbook, and as lists to print."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from django.http import FileResponse, Http404, StreamingHttpResponse

from experiments_app import queries
from experiments_app.models import Batch, Study
from experiments_app.tabular import number_text, text_cell, workbook

from .responses import csv_response, file_name

EXCEL_ROWS = 2**20 - 1  # below the header


def sheet_csv(study: Study, batch: Batch) -> StreamingHttpResponse:
    return csv_response(study, f"{_title(batch)}.csv", *_table(study, batch, number_text, text_cell))


def sheet_xlsx(study: Study, batch: Batch) -> FileResponse:
    if batch.size > EXCEL_ROWS:
        raise Http404(f"Excel holds at most {EXCEL_ROWS:,} rows. Download the sheet as CSV.")
    packing = [[*entry["treatment"].values(), entry["rows"]] for entry in queries.packing_list(study, batch)]
    factors = [factor.name for factor in study.design.factors]
    book = workbook({"Sheet": _table(study, batch, float, str), "Packing": ([*factors, "rows"], packing)})
    return FileResponse(book, as_attachment=True, filename=file_name(study, f"{_title(batch)}.xlsx"))


def sheet_lists(study: Study, batch: Batch, by: str | None) -> tuple[list[str], dict[str, list[list[str]]]]:
    """The header, and the rows of each "stratum" or "cluster". One list under "" if the roster has no such column."""
    header, rows = _table(study, batch, number_text, str)
    column = getattr(study.design.roster, by, None) if by in ("stratum", "cluster") else None
    at = header.index(column) if column else None
    lists = defaultdict(list)
    for row in rows:
        lists["" if at is None else row[at]].append(list(map(str, row)))
    return header, dict(sorted(lists.items()))


def _title(batch: Batch) -> str:
    return f"{'void-' * (batch.status == Batch.Status.VOID)}batch-{batch.number}"


def _table(
    study: Study, batch: Batch, number: Callable[[float], Any], text: Callable[[str], str]
) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    layout, first_key = study.design.roster, batch.first_key
    entries = [(*map(number, levels), arm) for levels, arm in queries.treatments(batch).values_list("levels", "arm")]
    ending = [*(factor.name for factor in study.design.factors), "arm"]
    if layout is None:
        stored = queries.assignments(batch).values_list("code", "treatment_id").iterator(queries.ROWS_PER_FETCH)
        rows = ((code, row, *entries[key - first_key]) for row, (code, key) in enumerate(stored, 1))
        return ["assignment_id", "row", *ending], rows

    names = [layout.id, layout.stratum, layout.cluster, *layout.carry]
    shown = {name: names.index(name) for name in names if name}

    def with_units() -> Iterator[tuple[Any, ...]]:
        fields = ["code", "treatment_id", "unit__carried", "unit__label", "unit__stratum", "unit__cluster"]
        stored = queries.assignments(batch).values_list(*fields).iterator(queries.ROWS_PER_FETCH)
        for row, (code, key, carried, *cells) in enumerate(stored, 1):
            cells += carried
            yield code, row, *(text(cells[at]) for at in shown.values()), *entries[key - first_key]

    return ["assignment_id", "row", *shown, *ending], with_units()
