"""A Stata or SPSS file's table. Values that the file declares missing, such as .a or a user's -99, are blank."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyreadstat

from .cells import plain

CELLS = 4_000_000  # read at a time; as Python objects they take about 150 MB


class Dataset:
    def __init__(self, data: bytes) -> None:
        self.data = data
        _, self.meta = self._read(metadataonly=True)
        self.names: list[str] = self.meta.column_names

    def notes(self) -> dict[str, Any]:
        """The variables' labels, and their values' labels by the column's position."""
        labelled = self.meta.variable_value_labels
        return {
            "captions": [plain(label or "") for label in self.meta.column_labels],
            "value_labels": [
                [at, {str(plain(code)): plain(label) for code, label in labelled[name].items()}]
                for at, name in enumerate(self.names)
                if name in labelled
            ],
        }

    def rows(self) -> Iterator[Any]:
        yield [plain(name or "") for name in self.names]
        step, done = CELLS // max(len(self.names), 1), 0
        while True:
            table, _ = self._read(row_offset=done, row_limit=step)
            columns = [self._cells(name, table[name]) for name in self.names]
            yield from zip(*columns, strict=True)
            done += step
            if not columns or len(table[self.names[0]]) < step:
                return

    def _cells(self, name: str, values: list[Any]) -> Iterator[str | float]:
        # Stata's usual type is single precision, whose 1.1 would otherwise read as 1.100000023841858.
        single = self.meta.readstat_variable_types[name] == "float"
        for value in values:
            if value is None or value != value:
                yield ""
            elif single and isinstance(value, float) and not value.is_integer():
                yield float(str(np.float32(value)))
            else:
                yield plain(value)

    def _read(self, **options: Any) -> tuple[Any, Any]:
        reader: Any = pyreadstat.read_sav if self.data.startswith(b"$FL") else pyreadstat.read_dta
        return reader(io.BytesIO(self.data), output_format="dict", **options)
