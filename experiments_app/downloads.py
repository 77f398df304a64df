"""The files that the pages and the API both serve, streamed."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from numpy.typing import NDArray

from experiments_app import queries
from experiments_app.models import Batch, Study
from experiments_app.tabular import csv_lines, number_text


def file_name(study: Study, ending: str) -> str:
    marker = "simulated-" if study.simulation else ""
    return f"{marker}{slugify(study.name)[:50].strip('-') or 'study'}-{ending}"


def sheet_csv(study: Study, batch: Batch) -> StreamingHttpResponse:
    factors = [factor.name for factor in study.design.factors]
    menu = queries.menu(batch)
    entries = [
        (*map(number_text, levels), arm)
        for levels, arm in zip(menu.treatments.tolist(), menu.arm.tolist(), strict=True)
    ]
    stored = queries.assignments(batch).values_list("code", "treatment_id").iterator(queries.ROWS_PER_FETCH)
    first_key = batch.first_key
    rows = ((code, str(row), *entries[key - first_key]) for row, (code, key) in enumerate(stored, 1))
    return _csv(file_name(study, f"batch-{batch.number}.csv"), ["assignment_id", "row", *factors, "arm"], rows)


def data_csv(study: Study) -> StreamingHttpResponse:
    design = study.design
    factors, outcomes = [each.name for each in design.factors], [each.name for each in design.outcomes]
    header = ["assignment_id", "batch", "arm", *factors, "probability", *outcomes, "objective"]
    rows = (row for batch in queries.batches(study) for row in _data_rows(study, batch))
    return _csv(file_name(study, "data.csv"), header, rows)


def _data_rows(study: Study, batch: Batch) -> Iterator[Sequence[str]]:
    design = study.design
    sheet, outcomes = queries.sheet(design, batch), queries.outcomes(design, batch, study.revision)
    menu = sheet.menu
    return zip(
        queries.assignments(batch).values_list("code", flat=True).iterator(queries.ROWS_PER_FETCH),
        [str(batch.number)] * batch.size,
        menu.arm.astype(object)[sheet.choice],
        *(_texts(column)[sheet.choice] for column in [*menu.treatments.T, menu.probability]),
        *map(_texts, [*outcomes.values(), design.objective_values(sheet.treatments, outcomes)]),
        strict=True,
    )


def _texts(numbers: NDArray[np.float64]) -> NDArray[np.object_]:
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array([number_text(number) for number in distinct.tolist()], dtype=object)[which]


def _csv(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> StreamingHttpResponse:
    response = StreamingHttpResponse(csv_lines(header, rows), content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, name) or "attachment"
    return response
