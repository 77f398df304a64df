"""A sheet read one stretch of rows at a time, so that no cursor or transaction waits for a slow client."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from experiments_app.models import Assignment, Batch, Treatment, bulk


@dataclass(frozen=True)
class Stretch:
    batch: Batch
    rows: range  # of the sheet, from 0

    def read(
        self, fields: Sequence[str], of_menu: Sequence[str]
    ) -> tuple[list[list[Any]], list[list[Any]], NDArray[np.intp]]:
        """These columns of the rows, those of the menu's entries that they use, and each row's entry among these."""
        chosen, *columns = bulk.columns(self._assignments, "treatment_id", *fields)
        if len(chosen) != len(self.rows):
            raise Batch.DoesNotExist("The study was deleted while its sheet was being read.")
        chosen_keys = np.array(chosen)
        first, last = int(chosen_keys.min()), int(chosen_keys.max())
        if last - first < len(self.rows):
            entries = Treatment.objects.filter(pk__range=(first, last))
        else:  # the classic rule's menu can be as long as the sheet
            entries = Treatment.objects.filter(pk__in=self._assignments.values("treatment_id"))
        keys, *menu = bulk.columns(entries.order_by("pk"), "pk", *of_menu)
        return columns, menu, np.searchsorted(keys, chosen_keys)

    @property
    def _assignments(self) -> QuerySet[Assignment]:
        first = self.batch.first_key
        return Assignment.objects.filter(pk__range=(first + self.rows.start, first + self.rows.stop - 1)).order_by("pk")


def stretches(batch: Batch, rows: range | None = None) -> Iterator[Stretch]:
    """Of these rows, or else of the whole sheet."""
    rows = range(batch.size) if rows is None else rows
    for start in range(0, len(rows), bulk.ROWS_PER_FETCH):
        yield Stretch(batch, rows[start : start + bulk.ROWS_PER_FETCH])
