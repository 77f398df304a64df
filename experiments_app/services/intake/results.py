"""Changes to the stored results: writing and publishing them, declaring zeros, and retracting."""

import base64
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, repeat
from typing import Any

import numpy as np
from django.db import InterfaceError, OperationalError, transaction
from django.shortcuts import get_object_or_404
from numpy.typing import NDArray

from experiments_app.engine.specification.formula import parse
from experiments_app.models import Batch, Observation, Study, Upload, User, bulk
from experiments_app.reads import histories, queries
from experiments_app.services.changes import Refusal, WrongStatus, locked, record, require_idle, require_reason
from experiments_app.services.running import batches


@contextmanager
def staged(study: Study, user: User, name: str, *, imputed: bool = False) -> Iterator[Upload]:
    """An upload that no query sees, and that is deleted again unless the block publishes it."""
    upload = Upload.objects.create(study=study, user=user, name=name, imputed=imputed)
    try:
        yield upload
    finally:
        # What an outage leaves, the sweep deletes. The lock waits for a commit whose answer was lost on the way.
        with suppress(OperationalError, InterfaceError), transaction.atomic():
            for pending in Upload.objects.select_for_update().filter(pk=upload.pk, revision=None):
                pending.delete()


def write(upload: Upload, batch: Batch, values: histories.Values, chosen: NDArray[np.bool_]) -> None:
    """The caller saves the upload, which keeps count of its observations."""

    def runs() -> Iterator[Iterable[tuple[int, int, int, float]]]:
        for start in range(0, batch.size, bulk.ROWS_PER_TRANSACTION):
            rows, measures = np.nonzero(chosen.T[start : start + bulk.ROWS_PER_TRANSACTION])
            keys, given = batch.first_key + start + rows, values[measures, start + rows]
            yield zip(repeat(upload.pk), keys.tolist(), measures.tolist(), given.tolist())

    bulk.insert(Observation, ["upload_id", "assignment_id", "outcome", "value"], chain.from_iterable(runs()))
    if count := int(chosen.sum()):
        upload.given[str(batch.pk)] = upload.given.get(str(batch.pk), 0) + count


def publish(study: Study, user: User, upload: Upload, counts: dict[str, Any]) -> None:
    study.revision += 1
    upload.revision, upload.counts = study.revision, counts
    upload.save(force_update=True)
    if counts["saved"]:
        batches.reconsider(study)
    record(study, user, "zeros_declared" if upload.imputed else "results_uploaded", upload=upload.pk, **counts)


def set_answered(study: Study, user: User, batch: Batch, answered: int) -> None:
    """An open batch with a result in every row closes."""
    batch.answered = answered
    batch.save()
    if batch.status == Batch.Status.OPEN and not batch.missing:
        batches.close(study, user, batch)


def recount(study: Study, user: User) -> None:
    for batch in queries.batches(study):
        values = histories.values(study.design, batch, study.revision)
        set_answered(study, user, batch, int(histories.answered(study.design, values).sum()))


def close_with_zeros(*, study: Study, user: User, number: int, absent: int) -> None:
    """Closes a batch whose files list only those who took part. `absent` is the count that the user was shown."""
    design, batch, revision = study.design, queries.batch(study, number), study.revision
    if batch.status == Batch.Status.CLOSED:
        return
    values = histories.values(design, batch, revision)
    rows = histories.absent(design, values)
    if absent != rows.sum():
        message = f"Batch {number} has {rows.sum():,} absent rows, not {absent:,}. Look at its counts again."
        raise Refusal(message, "absent_as_zero")
    used = {*design.needed_outcomes, *(parse(design.budget.cost).names if design.budget else ())}
    zeros = np.outer([measure.name in used for measure in design.measures], rows)
    values[zeros] = 0
    with staged(study, user, "Absent rows, declared zero", imputed=True) as upload:
        write(upload, batch, values, zeros)
        with locked(study) as study:
            batch = queries.batch(study, number)
            if batch.status == Batch.Status.CLOSED:
                return
            if study.revision != revision:
                raise WrongStatus("More results have just come in. Look at the batch's counts again.")
            publish(study, user, upload, {"saved": absent})
            batch.answered = int(histories.answered(design, values).sum())
            batches.close(study, user, batch)


def retract(*, study: Study, user: User, upload_id: int, reason: str) -> None:
    """Stops an upload from counting. It stays on record, and so do the decisions that saw it."""
    reason = require_reason(reason)
    with locked(study) as study:
        upload = get_object_or_404(queries.uploads(study), pk=upload_id)
        if upload.retracted_in:
            return
        require_idle(study)
        _hand_over_repeated_values(study, upload)
        study.revision += 1
        upload.retracted_in, upload.retraction_reason = study.revision, reason
        upload.save(update_fields=["retracted_in", "retraction_reason"])
        batches.reconsider(study)
        record(study, user, "upload_retracted", upload=upload.pk, reason=reason)
        recount(study, user)


def pack(cells: NDArray[np.bool_]) -> str:
    return base64.b64encode(zlib.compress(np.packbits(cells).tobytes())).decode()


def _unpack(text: str, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    packed = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    return np.unpackbits(packed, count=shape[0] * shape[1]).reshape(shape).astype(bool)


def _hand_over_repeated_values(study: Study, upload: Upload) -> None:
    """A later file stored only what was new. What it repeated of this upload must outlive the upload."""
    later = Upload.objects.filter(study=study, revision__gt=upload.revision, retracted_in=None)
    for batch in queries.batches(study).filter(pk__in=list(upload.given)):
        key = str(batch.pk)
        for heir in later.filter(repeated__has_key=key).order_by("revision"):
            then = histories.latest(study.design, batch, heir.revision or 0)
            repeated = _unpack(heir.repeated[key], then.values.shape)
            inherited = repeated & (then.givers == then.uploads.index(upload) + 1)
            if inherited.any():
                write(heir, batch, then.values, inherited)
                heir.repeated[key] = pack(repeated & ~inherited)
                heir.save(update_fields=["given", "repeated"])
