"""The data file: a row for each assignment."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, product

import numpy as np
from django.db.models import Q
from django.http import StreamingHttpResponse
from numpy.typing import NDArray

from experiments_app.models import Study
from experiments_app.reads import histories, queries
from experiments_app.tabular import text_cell
from experiments_app.tabular.output.writing import number_texts

from .responses import csv_response
from .stretches import Stretch, stretches

FLAGS = ("late", "corrected", "imputed", "skipped")
# The text for each set of flags, at the number that has their bits.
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
    parts = [stretch for batch in queries.batches(study) for stretch in stretches(batch)]
    return header + ["flags"] * flagged, chain.from_iterable(_rows(study, stretch, flagged) for stretch in parts)


def _rows(study: Study, stretch: Stretch, flagged: bool) -> Iterator[Sequence[str]]:
    """At the revision that `study` was read with, whatever has been uploaded or retracted since."""
    design, layout = study.design, study.design.roster
    results, flags = _results(study, stretch)
    fields = ["unit__label", "unit__stratum", "unit__cluster", "unit__covariates"] if layout else []
    (codes, *units), (arms, levels, chances), choice = stretch.read(["code", *fields], ["arm", "levels", "probability"])
    treatments, stored = np.array(levels, dtype=float), histories.by_name(design, results)
    values = stored | design.completed(stored)
    columns: list[Iterable[str]] = [
        codes,
        [str(stretch.batch.number)] * len(codes),
        np.array(arms, object)[choice],
        *(number_texts(column)[choice] for column in [*treatments.T, np.array(chances)]),
        *map(number_texts, [*values.values(), design.objective_values(treatments[choice], values)]),
    ]
    if layout:
        *names, covariates = units
        columns += (map(text_cell, each) for each in compress(names, [layout.id, layout.stratum, layout.cluster]))
        columns += map(number_texts, np.array(covariates, dtype=float).T)
    if flagged:
        skipped = np.any([np.isnan(stored[name]) & ~np.isnan(values[name]) for name in stored], axis=0)
        columns.append(_FLAG_TEXTS[2 ** np.arange(len(FLAGS)) @ np.vstack([flags, skipped])])
    return zip(*columns, strict=True)


def _results(study: Study, stretch: Stretch) -> tuple[histories.Values, NDArray[np.bool_]]:
    """The values that count, and the rows with one first given after the close, changed since, or declared zero."""
    batch, latest = stretch.batch, np.full((len(study.design.measures), len(stretch.rows)), np.nan)
    late, corrected, imputed = flags = np.zeros((3, *latest.shape), dtype=bool)
    for upload, cells, given in histories.observations(batch, study.revision, stretch.rows):
        new = np.isnan(latest[cells]) | imputed[cells]
        late[cells] |= new & bool(batch.closed_at and (upload.revision or 0) > (batch.closed_revision or 0))
        corrected[cells] |= ~new & (latest[cells] != given)
        latest[cells], imputed[cells] = given, upload.imputed
    return latest, np.asarray(flags.any(axis=1))
