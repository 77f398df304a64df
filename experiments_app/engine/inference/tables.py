"""The tables that a referee asks for: the flow of participants, balance, and attrition by treatment."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import chdtrc

from ..design import Design
from ..fitting.rows import results_of, working_unit
from ..geometry.space import Space
from ..sheet import CONTROL, History
from .conduct import compliance

BANDS = 3  # each factor's range is cut into so many groups of treatments; the control is one more


def flow(design: Design, history: History, missing: Sequence[np.ndarray]) -> list[dict[str, Any]]:
    """`missing` marks each batch's rows without a value of the objective. `treatments` counts distinct ones."""
    rows, cluster = [], history.roster.cluster if history.roster else None
    for number, (played, blank) in enumerate(zip(history.batches, missing, strict=True), 1):
        sheet, delivered = played.sheet, compliance(design, History((played,)))
        count, control = np.bincount(sheet.choice, minlength=len(sheet.menu)), sheet.menu.arm == CONTROL
        rows.append(
            {
                "batch": number,
                "assigned": len(sheet),
                "treatments": len(np.unique(sheet.menu.treatments[(count > 0) & ~control], axis=0)),
                "control": int(count[control].sum()),
                "answered": int((~blank).sum()),
                "missing": int(blank.sum()),
                "differing": delivered["differing"] if delivered else None,
                "clusters": None if cluster is None else len(np.unique(cluster[sheet.unit])),
            }
        )
    return rows


class Groups:
    """The study's rows, grouped in one way for each factor: by which part of its range they had, or the control."""

    def __init__(self, space: Space, history: History) -> None:
        self._history, menus = history, [played.sheet.menu for played in history.batches]
        self._starts = np.cumsum([0, *map(len, menus)])
        self._entry = np.concatenate(
            [each.sheet.choice + at for each, at in zip(history.batches, self._starts, strict=False)]
        )
        treatments = np.vstack([menu.treatments for menu in menus])
        control = np.concatenate([menu.arm == CONTROL for menu in menus])
        played = np.bincount(self._entry, minlength=len(control)) > 0
        self._group = np.full((space.d, len(control)), BANDS)  # of each entry of every menu
        self._labels: dict[tuple[int, int], str] = {(0, BANDS): "Control"} if (control & played).any() else {}
        for k, (name, axis) in enumerate(zip(space.names, space.axes, strict=True)):
            place = axis.unit(treatments[~control, k].clip(axis.low, axis.high))
            self._group[k, ~control] = np.minimum(place * BANDS, BANDS - 1)
            for band in range(BANDS):
                if len(values := treatments[(self._group[k] == band) & played, k]):
                    ends = dict.fromkeys(f"{end:,.10g}" for end in (values.min(), values.max()))
                    self._labels[k, band] = f"{name} {' to '.join(ends)}"

    def balance(self, names: Sequence[str]) -> list[dict[str, Any]]:
        """Among all who were assigned. In a clustered study, of the clusters' means."""
        roster, rows = self._history.roster, []
        for k, name in enumerate(names):
            assert roster is not None
            value, entry, block = self._units([roster.covariates[each.sheet.unit, k] for each in self._history.batches])
            unit = working_unit(value)
            groups = [
                {
                    "label": label,
                    "count": len(own),
                    "mean": float(own.mean() * unit),
                    "sd": float(own.std(ddof=1) * unit) if len(own) > 1 else None,
                }
                for label, own in self._split(value / unit, entry)
            ]
            rows.append({"covariate": name, "groups": groups, "p": self._p_value(value / unit, entry, block)})
        return rows

    def attrition(self, missing: Sequence[np.ndarray]) -> dict[str, Any]:
        groups = [
            {"label": label, "assigned": len(own), "missing": int(own.sum()), "rate": float(own.mean())}
            for label, own in self._split(np.concatenate(missing), self._entry)
        ]
        return {"groups": groups, "p": self._p_value(*self._units([blank.astype(float) for blank in missing]))}

    def _split(self, value: np.ndarray, entry: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        for (k, band), label in self._labels.items():
            if len(own := value[(self._group[k] == band)[entry]]):
                yield label, own

    def _units(self, by_batch: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What was randomised, if it has a value: that value, its entry, and its block (a batch's stratum)."""
        roster, values, entries, blocks, count = self._history.roster, [], [], [], 0
        for played, given, start in zip(self._history.batches, by_batch, self._starts, strict=False):
            results = results_of(played.sheet, given, roster)
            block = np.zeros_like(results.entry)
            if roster is not None and roster.stratum is not None:
                block = np.unique(results.shared(roster.stratum), return_inverse=True)[1]
            values.append(results.value)
            entries.append(results.entry + start)
            blocks.append(block + count)
            count += block.max(initial=-1) + 1
        return np.concatenate(values), np.concatenate(entries), np.concatenate(blocks)

    def _p_value(self, value: np.ndarray, entry: np.ndarray, block: np.ndarray) -> float | None:
        """The generalised Cochran–Mantel–Haenszel test within blocks, with Bonferroni's allowance for the factors."""
        if not len(value):
            return None
        size, value = np.bincount(block), value - value[0]
        centred = value - (np.bincount(block, value) / size)[block]
        variance, found = np.bincount(block, centred**2) / np.maximum(size - 1, 1), []
        for group in self._group[:, entry]:
            counts = np.bincount(block * (BANDS + 1) + group, minlength=len(size) * (BANDS + 1)).reshape(len(size), -1)
            spread, directions = np.linalg.eigh(np.diag(variance @ counts) - counts.T * (variance / size) @ counts)
            if (kept := spread > 1e-9 * (variance @ size)).any():
                totals = np.bincount(group, centred, BANDS + 1) @ directions[:, kept]
                found.append(chdtrc(kept.sum(), (totals**2 / spread[kept]).sum()))
        return min(float(min(found)) * len(found), 1.0) if found else None
