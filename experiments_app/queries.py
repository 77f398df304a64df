"""Reads that the pages, the API and the services share."""

from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone
from numpy.typing import NDArray

from experiments_app.engine import Design
from experiments_app.engine.report import empty_report
from experiments_app.engine.sheet import Menu, Sheet
from experiments_app.models import Assignment, Batch, Decision, Heartbeat, Job, Observation, Study, Treatment, Upload

# Several missed beats, so that a busy database is not taken for a dead worker.
WORKER_SILENCE = timedelta(seconds=30)
ROWS_PER_FETCH = 20_000


def batches(study: Study) -> QuerySet[Batch]:
    return Batch.objects.filter(study=study).live()


def batch(study: Study, number: int) -> Batch:
    return get_object_or_404(batches(study), number=number)


def uploads(study: Study) -> QuerySet[Upload]:
    return Upload.objects.filter(study=study, revision__isnull=False).order_by("revision")


def decisions(study: Study) -> QuerySet[Decision]:
    """The live decisions in order. Their large fields load only when they are read."""
    return study.decisions.filter(live=True).order_by("after").defer("state", "picture")


def decision(study: Study, after: int) -> Decision:
    return get_object_or_404(decisions(study), after=after)


def report(study: Study) -> dict[str, Any]:
    latest = decisions(study).last()
    return latest.report if latest else empty_report()


def failed_job(study: Study) -> Job | None:
    return study.jobs.filter(status=Job.Status.FAILED).last()


def worker_is_up() -> bool:
    return Heartbeat.objects.filter(at__gte=timezone.now() - WORKER_SILENCE).exists()


def menu(batch: Batch) -> Menu:
    entries = Treatment.objects.filter(pk__range=batch.keys).order_by("pk")
    levels, arm, cube, probability = zip(*entries.values_list("levels", "arm", "cube", "probability"), strict=True)
    return Menu(
        treatments=np.array(levels, dtype=float),
        arm=np.array(arm),
        cube=np.array(cube),
        probability=np.array(probability),
    )


def assignments(batch: Batch) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk__range=batch.keys).order_by("pk")


def sheet(design: Design, batch: Batch) -> Sheet:
    keys = assignments(batch).values_list("treatment_id", flat=True).iterator(ROWS_PER_FETCH)
    choice = np.fromiter(keys, dtype=np.int64, count=batch.size) - batch.first_key
    return Sheet(factors=tuple(factor.name for factor in design.factors), menu=menu(batch), choice=choice)


def outcomes(design: Design, batch: Batch, revision: int) -> dict[str, NDArray[np.float64]]:
    """Each outcome of a batch's rows as it stood at that revision of the results, NaN where missing."""
    rows = Observation.objects.filter(assignment__pk__range=batch.keys)
    stored = np.fromiter(
        rows.values_list("upload_id", "assignment_id", "outcome", "value").iterator(ROWS_PER_FETCH),
        dtype=[("upload", np.int64), ("key", np.int64), ("outcome", np.int16), ("value", np.float64)],
    )
    stored = stored[np.argsort(stored["upload"], kind="stable")]
    values = np.full((len(design.outcomes), batch.size), np.nan)
    counted = Upload.objects.filter(study=batch.study_id).counted_at(revision).order_by("revision")
    uploaded_in = np.ascontiguousarray(stored["upload"])
    for upload in counted.values_list("pk", flat=True):
        start, end = np.searchsorted(uploaded_in, [upload, upload + 1])
        part = stored[start:end]
        values[part["outcome"], part["key"] - batch.first_key] = part["value"]
    return {outcome.name: column for outcome, column in zip(design.outcomes, values, strict=True)}
