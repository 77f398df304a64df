"""Arrays that are worked out from a study's rows once, and kept until the rows change.

They hold numbers only, so there is nothing in them to erase. A stamp names the rows that they came from, so no
writer has to remember them.
"""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import UUID

import numpy as np
from django.db import OperationalError, transaction
from numpy.typing import NDArray

from experiments_app.models import PackedArrays, Study

Arrays = dict[str, NDArray[Any]]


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
    np.savez(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
    key = study.pk if isinstance(study, Study) else study
    row = PackedArrays(study_id=key, name=name, stamp=json.dumps(stamp), data=file.getbuffer())
    with suppress(OperationalError), transaction.atomic():  # on a full disk, a study can still be read
        PackedArrays.objects.bulk_create(
            [row], update_conflicts=True, unique_fields=["study", "name"], update_fields=["stamp", "data"]
        )
