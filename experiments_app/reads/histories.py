"""A study's stored rows, read as the arrays that the engine takes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from numpy.typing import NDArray

from experiments_app import models
from experiments_app.engine import Design
from experiments_app.engine.decision import Decision
from experiments_app.engine.sheet import History, Menu, Pilot, Played, Roster, Sheet
from experiments_app.models import Batch, Observation, Study, Unit, Upload, bulk
from experiments_app.reads import packed, queries
from experiments_app.reads.erased import Erased

Values = NDArray[np.float64]  # (measures, rows), NaN where missing
Cells = tuple[NDArray[np.int16], NDArray[np.int64]]  # an index into Values
Labels = tuple[NDArray[np.int64], list[str]]  # some units' primary keys, and their ids

_STORED = [("upload", np.int64), ("key", np.int64), ("measure", np.int16), ("value", np.float64)]


@dataclass(frozen=True)
class Latest:
    """The values that count in a batch, and which upload gave each."""

    uploads: list[Upload]  # those that gave the batch any, the earliest first
    values: Values
    givers: NDArray[np.uint32]  # shaped like the values: a place among the uploads, from 1, or 0 where there is none


def history(study: Study, after: int, revision: int) -> History:
    """What the decision after that batch may see."""
    played = tuple(
        Played(sheet(study, batch), by_name(study.design, values(study.design, batch, revision)))
        for batch in queries.batches(study).filter(number__lte=after)
    )
    previous = Decision.from_dict(queries.decision(study, after - 1).state) if after else None
    return History(played, previous, roster(study), pilot(study))


def menu(batch: Batch) -> Menu:
    entries = queries.treatments(batch).values_list("levels", "arm", "cube", "probability")
    levels, arm, cube, probability = zip(*entries, strict=True)
    return Menu(np.array(levels, dtype=float), np.array(arm), np.array(cube), np.array(probability))


def sheet(study: Study, batch: Batch) -> Sheet:
    factors = tuple(factor.name for factor in study.design.factors)
    drawn = drawn_rows(study, batch)
    unit = unit_places(study, drawn["unit_id"]) if study.design.roster else None
    return Sheet(factors, menu(batch), drawn["treatment_id"] - batch.first_key, unit=unit)


def drawn_rows(study: Study, batch: Batch) -> packed.Arrays:
    """Each row's `treatment_id` and, with a roster, its `unit_id`."""
    fields = ["treatment_id", "unit_id"] if study.design.roster else ["treatment_id"]

    def read() -> packed.Arrays:
        rows = _records(queries.assignments(batch), fields, [(field, np.int64) for field in fields])
        return {field: rows[field] for field in fields}

    return packed.kept(study, f"sheet {batch.pk}", fields, read)


def unit_keys(study: Study) -> NDArray[np.int64]:
    """The primary key of each unit of the engine's roster. They ascend."""
    blocks = [file.first_key + np.arange(file.size) for file in queries.roster_files(study)]
    return np.concatenate([np.empty(0, np.int64), *blocks])


def unit_places(study: Study, keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """The place on the engine's roster of the unit with each primary key."""
    files, sizes = np.array(queries.roster_files(study).values_list("pk", "size"), np.int64).T
    before = np.cumsum(sizes) - sizes
    return np.asarray(before[np.searchsorted(files, keys // bulk.BLOCK)] + keys % bulk.BLOCK)


def unit_labels(study: Study, containing: Collection[str] = ()) -> Iterator[Labels]:
    """Of the whole roster, a run at a time. Ids that have none of these texts in them, in any case, may be left out."""
    likely = Q(*(("label__icontains", text) for text in containing), _connector=Q.OR)
    for file in queries.roster_files(study):
        units = Unit.objects.filter(likely if file.ascii else Q())  # SQLite knows the cases of ASCII alone
        keys = range(file.first_key, file.first_key + file.size)
        for start in range(0, file.size, bulk.ROWS_PER_FETCH):
            run = keys[start : start + bulk.ROWS_PER_FETCH]
            yield _labels(units.filter(pk__range=(run[0], run[-1])))


def labels_on(batch: Batch) -> Labels:
    return _labels(Unit.objects.filter(pk__in=queries.assignments(batch).values("unit_id")))


def _labels(units: QuerySet[Unit]) -> Labels:
    listed = units.aggregate(keys=bulk.Listed("pk"), labels=bulk.Listed("label"))
    return np.array(listed["keys"] or [], np.int64), listed["labels"] or []


def roster(study: Study) -> Roster | None:
    if not (stamp := roster_stamp(study)):
        return None
    arrays = packed.kept(study, "roster", stamp, lambda: _read_roster(study, stamp["files"]))
    stratum, cluster, wave = map(arrays.get, ("stratum", "cluster", "wave"))
    return Roster(stratum, cluster, wave, arrays["covariates"], Erased(study).places)


def roster_stamp(study: Study) -> dict[str, Any] | None:
    """Its files, whose units never change in their groups or covariates, and the columns that they are read as.

    A reader may still hold the design from before a draft's roster was replaced. None if there are no units.
    """
    layout = study.design.roster
    if layout and (files := list(queries.roster_files(study).values_list("pk", flat=True))):
        return {"files": files, "columns": layout.model_dump(exclude={"reusable", "carry"})}
    return None


def _read_roster(study: Study, files: list[int]) -> packed.Arrays:
    groups: list[list[Any]] = [[], [], []]
    covariates, distinct = [], dict[Any, Any]()
    for file in queries.roster_files(study).filter(pk__in=files):
        units = Unit.objects.filter(pk__range=file.keys).order_by("pk")
        for *parts, numbers in bulk.chunks(units, "stratum", "cluster", "wave", "covariates"):
            covariates.append(np.array(numbers, dtype=float))
            for whole, part in zip(groups, parts, strict=True):
                whole += map(distinct.setdefault, part, part)  # one copy of each name
    found = Roster.from_fields(study.design, [range(len(groups[0])), *groups], np.concatenate(covariates))
    return {name: array for name, array in vars(found).items() if isinstance(array, np.ndarray)}


def pilot(study: Study) -> Pilot | None:
    stored = models.Pilot.objects.filter(study=study).first()
    return Pilot.from_columns(study.design, stored.columns) if stored else None


def values(design: Design, batch: Batch, revision: int) -> Values:
    """A batch's results as they stood at that revision of the study."""
    return latest(design, batch, revision).values


def latest(design: Design, batch: Batch, revision: int) -> Latest:
    """Reads only the uploads since it was last asked, unless an earlier one has changed or stopped counting."""
    uploads, name = list(counted_uploads(batch, revision)), f"results {batch.pk}"
    shape = len(design.measures), batch.size
    stamp = [shape[0], *_contents(batch, uploads)]
    read, arrays = packed.load(batch.study_id, name)
    if not arrays or read != stamp[: len(read)]:
        read, arrays = stamp[:1], {"values": np.full(shape, np.nan), "givers": np.zeros(shape, np.uint32)}
    for place in range(len(read), len(stamp)):
        cells, given = _given(batch, uploads[place - 1])
        arrays["values"][cells], arrays["givers"][cells] = given, place
    if read != stamp:
        packed.store(batch.study_id, name, stamp, arrays)
    return Latest(uploads, **arrays)


def counted_uploads(batch: Batch, revision: int) -> QuerySet[Upload]:
    """Those that gave the batch a value and counted at that revision, the earliest first."""
    counted = Upload.objects.filter(study=batch.study_id, given__has_key=str(batch.pk)).counted_at(revision)
    return counted.order_by("revision").only("revision", "imputed", "user", "given")


def results_stamp(batch: Batch, revision: int) -> list[list[int]]:
    """Changes whenever the batch's results do."""
    return _contents(batch, list(counted_uploads(batch, revision)))


def _contents(batch: Batch, uploads: list[Upload]) -> list[list[int]]:
    """Observations are only ever added, so an upload's key and their number say which it has."""
    return [[upload.pk, upload.given[str(batch.pk)]] for upload in uploads]


def stored_observations(batch: Batch, rows: range | None = None) -> NDArray[np.void]:
    """Every one of these rows of the sheet, or of all, whether or not its upload counts."""
    keys = batch.keys if rows is None else (batch.first_key + rows.start, batch.first_key + rows.stop - 1)
    stored = Observation.objects.filter(assignment__pk__range=keys)
    return _records(stored, ["upload_id", "assignment_id", "outcome", "value"], _STORED)


def observations(
    batch: Batch, revision: int, rows: range | None = None
) -> Iterator[tuple[Upload, Cells, NDArray[np.float64]]]:
    """What each upload that counted at that revision said, the earliest first. Cells count from the first of `rows`."""
    stored, first_key = stored_observations(batch, rows), batch.first_key + (rows.start if rows else 0)
    stored = stored[np.argsort(stored["upload"], kind="stable")]
    uploaded_in = np.ascontiguousarray(stored["upload"])
    for upload in counted_uploads(batch, revision):
        start, end = np.searchsorted(uploaded_in, [upload.pk, upload.pk + 1])
        if len(part := stored[start:end]):
            yield upload, (part["measure"], part["key"] - first_key), part["value"]


def _given(batch: Batch, upload: Upload) -> tuple[Cells, NDArray[np.float64]]:
    rows = Observation.objects.filter(upload=upload, assignment__pk__range=batch.keys)
    stored = _records(rows, ["assignment_id", "outcome", "value"], _STORED[1:])
    return (stored["measure"], stored["key"] - batch.first_key), stored["value"]


def _records(rows: QuerySet[Any], fields: list[str], dtype: Any) -> NDArray[np.void]:
    return np.fromiter(rows.values_list(*fields).iterator(bulk.ROWS_PER_FETCH), dtype=dtype)


def by_name(design: Design, results: Values) -> dict[str, NDArray[np.float64]]:
    return {measure.name: row for measure, row in zip(design.measures, results, strict=True)}


def answered(design: Design, results: Values) -> NDArray[np.bool_]:
    """The rows that have a result: every outcome that steers the study, given or implied by a skipped question."""
    completed = design.completed(by_name(design, results))
    return np.asarray(~np.isnan([completed[name] for name in design.needed_outcomes]).any(axis=0))


def absent(design: Design, results: Values) -> NDArray[np.bool_]:
    """The rows with no outcome at all."""
    return np.asarray(np.isnan(results[: len(design.outcomes)]).all(axis=0))
