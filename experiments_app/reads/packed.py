"""Arrays that are worked out from a study's rows once, and kept until the rows change.

They hold nothing that identifies a participant, so there is nothing in them to erase. A stamp names the rows that they
came from, so no writer has to remember them. They outlive an upgrade: to pack something else, use another name.
"""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import numpy as np
from django.db import OperationalError, connection
from numpy.typing import NDArray

from experiments_app.models import PackedArrays, Study
from experiments_app.models.patience import waiting_at_most

Arrays = dict[str, NDArray[Any]]

# A few turns of a writer of bulk rows. Past that, the next reader may as well work the arrays out again.
PATIENCE_MILLISECONDS = 200


def kept(study: Study | UUID, name: str, stamp: Any, work_out: Callable[[], Arrays]) -> Arrays:
    """The arrays of that name, which are worked out again if the stamp, any JSON, is not the one that they have."""
    stamped, arrays = load(study, name)
    if not arrays or json.dumps(stamped) != json.dumps(stamp):
        store(study, name, stamp, arrays := work_out())
    return arrays


def load(study: Study | UUID, name: str) -> tuple[Any, Arrays]:
    """The last stamp and arrays to be stored, or None and no arrays."""
    for stamp, data in PackedArrays.objects.filter(study=study, name=name).values_list("stamp", "data"):
        return json.loads(stamp), dict(np.load(io.BytesIO(data)))
    return None, {}


def store(study: Study | UUID, name: str, stamp: Any, arrays: Arrays) -> None:
    """A reader does without the copy if the disk is full or a writer is busy."""
    key = study.pk if isinstance(study, Study) else study
    if connection.in_atomic_block:  # an error here may have ended the caller's transaction, so the caller must see it
        _write(key, name, stamp, arrays)
    else:
        with suppress(OperationalError), waiting_at_most(PATIENCE_MILLISECONDS):
            _write(key, name, stamp, arrays)


def _write(study: UUID, name: str, stamp: Any, arrays: Arrays) -> None:
    if not Study.objects.filter(pk=study, deleted_at=None).exists():
        return  # no constraint would stop the copy from outliving its study
    np.savez(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    row = PackedArrays(study_id=study, name=name, stamp=json.dumps(stamp), data=file.getbuffer())
    PackedArrays.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["study", "name"], update_fields=["stamp", "data"]
    )
