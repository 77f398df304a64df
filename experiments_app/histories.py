"""A study's stored rows, read as the arrays that the engine takes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiments_app import models, queries
from experiments_app.engine import Design
from experiments_app.engine.decision import Decision
from experiments_app.engine.sheet import History, Menu, Pilot, Played, Roster, Sheet
from experiments_app.erased import Erased
from experiments_app.models import Batch, Observation, Study, Upload

Values = NDArray[np.float64]  # (measures, rows), NaN where missing
Cells = tuple[NDArray[np.int16], NDArray[np.int64]]  # an index into Values

UNIT_FIELDS = ("label", "stratum", "cluster", "wave", "covariates")
_STORED = [("upload", np.int64), ("key", np.int64), ("measure", np.int16), ("value", np.float64)]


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
    unit = np.searchsorted(unit_keys(study), column(batch, "unit_id")) if study.design.roster else None
    return Sheet(factors, menu(batch), column(batch, "treatment_id") - batch.first_key, unit=unit)


def column(batch: Batch, field: str) -> NDArray[np.int64]:
    keys = queries.assignments(batch).values_list(field, flat=True).iterator(queries.ROWS_PER_FETCH)
    return np.fromiter(keys, dtype=np.int64, count=batch.size)


def unit_keys(study: Study) -> NDArray[np.int64]:
    """The primary key of each unit of the engine's roster. They ascend."""
    blocks = [file.first_key + np.arange(file.size) for file in queries.roster_files(study)]
    return np.concatenate([np.empty(0, np.int64), *blocks])


def roster(study: Study) -> Roster | None:
    found = Roster.from_units(study.design, list(queries.units(study, *UNIT_FIELDS)))
    return found and replace(found, withdrawn=Erased(study).places)


def pilot(study: Study) -> Pilot | None:
    stored = models.Pilot.objects.filter(study=study).first()
    return Pilot.from_columns(study.design, stored.columns) if stored else None


def values(design: Design, batch: Batch, revision: int) -> Values:
    """A batch's results as they stood at that revision of the study."""
    latest = np.full((len(design.measures), batch.size), np.nan)
    for _, cells, given in observations(batch, revision):
        latest[cells] = given
    return latest


def stored_observations(batch: Batch) -> NDArray[np.void]:
    """Every one, whether or not its upload counts."""
    rows = Observation.objects.filter(assignment__pk__range=batch.keys)
    fetched = rows.values_list("upload_id", "assignment_id", "outcome", "value").iterator(queries.ROWS_PER_FETCH)
    return np.fromiter(fetched, dtype=_STORED)


def observations(batch: Batch, revision: int) -> Iterator[tuple[Upload, Cells, NDArray[np.float64]]]:
    """What each upload that counted at that revision said of this batch, the earliest first."""
    stored = stored_observations(batch)
    stored = stored[np.argsort(stored["upload"], kind="stable")]
    uploaded_in = np.ascontiguousarray(stored["upload"])
    counted = Upload.objects.filter(study=batch.study_id).counted_at(revision)
    for upload in counted.order_by("revision").only("revision", "imputed", "user"):
        start, end = np.searchsorted(uploaded_in, [upload.pk, upload.pk + 1])
        if len(part := stored[start:end]):
            yield upload, (part["measure"], part["key"] - batch.first_key), part["value"]


def by_name(design: Design, results: Values) -> dict[str, NDArray[np.float64]]:
    return {measure.name: row for measure, row in zip(design.measures, results, strict=True)}


def answered(design: Design, results: Values) -> NDArray[np.bool_]:
    """The rows that have a result: every outcome that steers the study, given or implied by a skipped question."""
    completed = design.completed(by_name(design, results))
    return np.asarray(~np.isnan([completed[name] for name in design.needed_outcomes]).any(axis=0))


def absent(design: Design, results: Values) -> NDArray[np.bool_]:
    """The rows with no outcome at all."""
    return np.asarray(np.isnan(results[: len(design.outcomes)]).all(axis=0))


def counts_by_stratum(study: Study, batch: Batch) -> list[dict[str, Any]]:
    """A batch's rows, those with a result and those absent from every file. Without strata there is one entry."""
    design = study.design
    results = values(design, batch, study.revision)
    strata = [""] * batch.size
    if design.roster and design.roster.stratum:
        strata = list(queries.assignments(batch).values_list("unit__stratum", flat=True))
    names, stratum = np.unique(np.array(strata, dtype=object), return_inverse=True)
    tallies = {"rows": None, "answered": answered(design, results), "absent": absent(design, results)}
    counts = {key: np.bincount(stratum, weights).astype(int).tolist() for key, weights in tallies.items()}
    return [{"stratum": name} | {key: counts[key][at] for key in counts} for at, name in enumerate(names)]
