"""The data file: a row for each assignment."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, product

import numpy as np
from django.db.models import Q
from django.http import StreamingHttpResponse
from numpy.typing import NDArray

from experiments_app import histories, queries
from experiments_app.models import Batch, Study
from experiments_app.tabular import number_text, text_cell

from .responses import csv_response

FLAGS = ("late", "corrected", "imputed", "skipped")
_FLAG_TEXTS = np.array([" ".join(compress(FLAGS, bits[::-1])) for bits in product((0, 1), repeat=len(FLAGS))], object)


def data_csv(study: Study) -> StreamingHttpResponse:
    return csv_response(study, "data.csv", *data_table(study))


def data_table(study: Study) -> tuple[list[str], Iterator[Sequence[str]]]:
    design = study.design
    unusual = Q(imputed=True) | Q(counts__late__gt=0) | Q(counts__changed__gt=0)
    flagged = any(outcome.zero_when for outcome in design.outcomes) or queries.uploads(study).filter(unusual).exists()
    header = ["assignment_id", "batch", "arm", *(factor.name for factor in design.factors), "probability"]
    header += [*(measure.name for measure in design.measures), "objective"]
    if layout := design.roster:
        header += [*filter(None, [layout.id, layout.stratum, layout.cluster]), *layout.covariates]
    rows = (row for batch in queries.batches(study) for row in _rows(study, batch, flagged))
    return header + ["flags"] * flagged, rows


def _rows(study: Study, batch: Batch, flagged: bool) -> Iterator[Sequence[str]]:
    design, sheet = study.design, histories.sheet(study, batch)
    stored = histories.by_name(design, histories.values(design, batch, study.revision))
    values = stored | design.completed(stored)
    columns: list[Iterable[str]] = [
        queries.assignments(batch).values_list("code", flat=True).iterator(queries.ROWS_PER_FETCH),
        [str(batch.number)] * batch.size,
        sheet.menu.arm.astype(object)[sheet.choice],
        *(_texts(column)[sheet.choice] for column in [*sheet.menu.treatments.T, sheet.menu.probability]),
        *map(_texts, [*values.values(), design.objective_values(sheet.treatments, values)]),
        *_unit_columns(study, batch),
    ]
    if flagged:
        skipped = np.any([np.isnan(stored[name]) & ~np.isnan(values[name]) for name in stored], axis=0)
        columns.append(_flags(study, batch, skipped))
    return zip(*columns, strict=True)


def _unit_columns(study: Study, batch: Batch) -> list[Iterable[str]]:
    layout = study.design.roster
    if layout is None:
        return []
    stored = queries.assignments(batch).values_list("unit__label", "unit__stratum", "unit__cluster", "unit__covariates")
    *names, covariates = zip(*stored, strict=True)
    used = compress(names, [layout.id, layout.stratum, layout.cluster])
    return [*(map(text_cell, column) for column in used), *map(_texts, np.array(covariates, dtype=float).T)]


def _flags(study: Study, batch: Batch, skipped: NDArray[np.bool_]) -> NDArray[np.object_]:
    """Of the values that count: first given after the close, changed since, declared zero, or zero by skip logic."""
    latest = np.full((len(study.design.measures), batch.size), np.nan)
    late, corrected, imputed = np.zeros((3, *latest.shape), dtype=bool)
    for upload, cells, given in histories.observations(batch, study.revision):
        new = np.isnan(latest[cells]) | imputed[cells]
        late[cells] |= new & bool(batch.closed_at and (upload.revision or 0) > (batch.closed_revision or 0))
        corrected[cells] |= ~new & (latest[cells] != given)
        latest[cells], imputed[cells] = given, upload.imputed
    flags = np.array([late.any(0), corrected.any(0), imputed.any(0), skipped])
    return _FLAG_TEXTS[2 ** np.arange(len(FLAGS)) @ flags]


def _texts(numbers: NDArray[np.float64]) -> NDArray[np.object_]:
    distinct, which = np.unique(numbers, return_inverse=True)
    return np.array([number_text(number) for number in distinct.tolist()], dtype=object)[which]
