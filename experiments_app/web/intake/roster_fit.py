"""A roster's counts, set against the batches that are planned."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from experiments_app.engine import Design
from experiments_app.prose.figures import DASH, counted
from experiments_app.reads.headcounts import RosterCount
from experiments_app.web.findings.tables import Table


@dataclass
class RosterFit:
    design: Design
    count: RosterCount
    issued: int = 0  # batches whose size can no longer change

    @property
    def layout(self) -> Any:
        return self.design.roster

    def units(self) -> int:
        return self.count.units

    def clusters(self) -> int:
        return sum(self.available)

    def strata(self) -> Table:
        header, listed = [self.layout.stratum, "Units", *["Clusters"] * bool(self.layout.cluster)], self.count.listed
        rows = [[name, f"{units:,}", f"{clusters:,}"][: len(header)] for name, units, clusters in listed]
        caption = "Strata" if len(rows) == self.count.strata else f"{len(rows)} of the {self.count.strata:,} strata"
        return Table(caption, header, rows)

    @property
    def available(self) -> list[int]:
        return self.count.available

    @property
    def planned(self) -> list[int]:
        return list(self.design.sizes)

    @property
    def word(self) -> str:
        """What the batches' sizes count."""
        return "cluster" if self.layout.cluster else "unit"

    def waves(self) -> Table:
        pairs = enumerate(zip_longest(self.available, self.planned), 1)
        rows = [[str(number), f"{held or 0:,}", f"{size:,}" if size else DASH] for number, (held, size) in pairs]
        return Table("Waves", ["Batch", f"{self.word.capitalize()}s in its wave", "Planned size"], rows)

    def fit(self) -> dict[str, Any]:
        """A sentence on whether the roster can fill the plan."""
        if self.layout.wave:
            doubt = next(self._doubts_about_waves(), None)
            return {"short": bool(doubt), "text": doubt or "Every wave can fill its batch."}
        sizes = self.planned if self.design.batches else [self.design.total]
        need, held = max(sizes) if self.layout.reusable else sum(sizes), self.available[0]
        text = f"The plan needs {counted(need, self.word)}, and the roster has {held:,}."
        return {"short": held < need, "text": text, "reusing_fits": not self.layout.cluster and max(sizes) <= held}

    def _doubts_about_waves(self) -> Iterator[str]:
        pairs = list(enumerate(zip_longest(self.available, self.planned, fillvalue=0), 1))
        for number, (held, size) in pairs[self.issued :] if self.planned else ():
            if size and not held:
                yield f"Wave {number} is empty, so its batch will wait for units."
            elif held < size:
                yield f"Wave {number} is smaller than planned, so its batch will be too."
            elif held and not size:
                yield f"No batch is planned for wave {number}."

    def sized_to_waves(self) -> dict[str, Any] | None:
        """The changes to the design that would give each batch to come its whole wave, if there are any."""
        coming = self.available[self.issued :]
        sizes = self.planned[: self.issued] + coming
        if not (self.layout.wave and self.design.batches and coming and all(coming)) or sizes == self.planned:
            return None
        if self.design.confirmation and len(sizes) > 1:
            return {"batches": sizes[:-1], "confirmation": sizes[-1]}
        return {"batches": sizes}
