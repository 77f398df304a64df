"""How many rows and units each stratum or cluster has, kept between requests so that no page counts rows."""

from collections import Counter
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from experiments_app.engine import Design
from experiments_app.models import Batch, Study, Unit
from experiments_app.reads import histories, packed

MOST_LISTED = 200  # strata; with pairs or small blocks there are nearly as many as rows
NAMES_PER_QUERY = 10_000  # SQLite limits a statement's parameters

Groups = Counter[tuple[str, str, int | None]]  # units by stratum, cluster and wave


@dataclass(frozen=True)
class BatchCount:
    listed: list[dict[str, Any]]  # a stratum's rows, those with a result and those absent; one entry without strata
    strata: int
    absent: int  # rows that no file has
    silent: list[str]  # strata with every row absent
    all_silent: int  # listed or not


@dataclass(frozen=True)
class Owed:
    listed: list[tuple[str, int, int]]  # name, rows that no file has, and all rows, of the groups that owe most
    owing: int  # groups, listed or not
    groups: int


@dataclass(frozen=True)
class RosterCount:
    listed: list[tuple[str, int, int]]  # a stratum's name, units and clusters
    strata: int
    units: int
    available: list[int]  # in each wave, or in one for a roster without waves, counted as the batches' sizes are


def counts_tell(design: Design) -> bool:
    """Under skip logic a "no" completes a row and a "yes" does not, so a count of complete rows gives answers away."""
    return any(outcome.zero_when for outcome in design.outcomes)


def without_telling(study: Study, batch: Batch) -> Batch:
    """To show to those who may not read results. If counts tell, a row is answered once anything has come in for it."""
    shown = copy(batch)
    if counts_tell(study.design):
        shown.answered = batch.size - of_batch(study, batch).absent
    return shown


def of_batch(study: Study, batch: Batch, *, whole: bool = False) -> BatchCount:
    if whole:
        counts = _count_batch(study, batch, None)
    else:
        stamp = _stamp(study, batch)
        counts = packed.kept(study, f"counts {batch.pk}", stamp, lambda: _count_batch(study, batch, MOST_LISTED))
    named = sorted(zip(_names(counts["keys"]), counts["listed"].tolist(), strict=True))
    listed = [
        {"stratum": name, "rows": rows, "answered": given, "absent": absent} for name, (rows, given, absent) in named
    ]
    strata, absent, silent = counts["totals"].tolist()
    return BatchCount(listed, strata, absent, sorted(_names(counts["silent"])), silent)


def owed(study: Study, batch: Batch, by: str) -> Owed:
    """For each "stratum" or "cluster". Whether a row is absent, unlike whether it is complete, hangs on no outcome."""
    counts = packed.kept(study, f"{by} owed {batch.pk}", _stamp(study, batch), lambda: _count_owed(study, batch, by))
    listed = zip(_names(counts["keys"], by), counts["absent"].tolist(), counts["rows"].tolist(), strict=True)
    return Owed(sorted(listed), *counts["totals"].tolist())


def of_roster(study: Study) -> RosterCount:
    if not (stamp := histories.roster_stamp(study)):
        return of_groups(Groups(), clustered=False)
    counts = packed.kept(study, "roster counts", stamp, lambda: _count_roster(study))
    return _roster_count(counts, _names(counts["keys"]))


def of_groups(groups: Groups, *, clustered: bool) -> RosterCount:
    """For units that are not all stored yet."""
    names, stratum = np.unique(np.array([name for name, _, _ in groups], object), return_inverse=True)
    wave, units = np.array([wave or 1 for _, _, wave in groups], int), np.array(list(groups.values()), int)
    counts = _tally(stratum, wave, units, np.ones_like(units) if clustered else units)
    return _roster_count(counts, names[:MOST_LISTED].tolist())


def _stamp(study: Study, batch: Batch) -> list[Any]:
    return [study.protocol.version, histories.results_stamp(batch, study.revision)]


def _grouped(study: Study, batch: Batch, by: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The key of one unit in each "stratum" or "cluster" on the sheet, and each row's place among those groups."""
    if not getattr(study.design.roster, by, None):
        return np.zeros(1, np.int64), np.zeros(batch.size, np.int64)  # no unit has key 0, so its name is blank
    units = histories.drawn_rows(study, batch)["unit_id"]
    codes = getattr(histories.roster(study), by)[histories.unit_places(study, units)]
    _, first, group = np.unique(codes, return_index=True, return_inverse=True)
    return units[first], group


def _count_owed(study: Study, batch: Batch, by: str) -> packed.Arrays:
    design, (keys, group) = study.design, _grouped(study, batch, by)
    absent = np.bincount(group, histories.absent(design, histories.values(design, batch, study.revision))).astype(int)
    owing = int(np.count_nonzero(absent))
    most = np.argsort(-absent, kind="stable")[: min(owing, MOST_LISTED)]
    totals = np.array([owing, len(keys)])
    return {"keys": keys[most], "absent": absent[most], "rows": np.bincount(group)[most], "totals": totals}


def _count_batch(study: Study, batch: Batch, most: int | None) -> packed.Arrays:
    design, (keys, stratum) = study.design, _grouped(study, batch, "stratum")
    results = histories.values(design, batch, study.revision)
    tallies = None, histories.answered(design, results), histories.absent(design, results)
    rows, _, absent = counts = np.array([np.bincount(stratum, weights) for weights in tallies], int)
    silent = keys[absent == rows]
    totals = np.array([len(keys), absent.sum(), len(silent)])
    return {"keys": keys[:most], "listed": counts.T[:most], "silent": silent[:most], "totals": totals}


def _count_roster(study: Study) -> packed.Arrays:
    roster = histories.roster(study)
    assert roster is not None
    ones = np.ones(len(roster), int)
    stratum = ones - 1 if roster.stratum is None else roster.stratum
    drawn = ones  # a cluster is drawn once, so only its first unit counts
    if roster.cluster is not None:
        drawn = np.bincount(np.unique(roster.cluster, return_index=True)[1], minlength=len(roster))
    first = np.unique(stratum, return_index=True)[1][:MOST_LISTED]
    counts = _tally(stratum, ones if roster.wave is None else roster.wave, ones, drawn)
    return counts | {"keys": histories.unit_keys(study)[first]}


def _tally(stratum: NDArray[Any], wave: NDArray[Any], units: NDArray[Any], drawn: NDArray[Any]) -> packed.Arrays:
    listed = np.array([np.bincount(stratum, units), np.bincount(stratum, drawn)], int).T
    available = np.bincount(wave, drawn, minlength=2)[1:].astype(int)
    return {"listed": listed[:MOST_LISTED], "available": available, "totals": np.array([len(listed), units.sum()])}


def _roster_count(counts: packed.Arrays, names: list[str]) -> RosterCount:
    listed = [(name, units, drawn) for name, (units, drawn) in zip(names, counts["listed"].tolist(), strict=True)]
    strata, units = counts["totals"].tolist()
    return RosterCount(sorted(listed), strata, units, counts["available"].tolist())


def _names(keys: NDArray[np.int64], by: str = "stratum") -> list[str]:
    """The stratum or cluster of each of these units. Only keys are kept, since a name can identify a participant."""
    wanted, names = keys.tolist(), dict[int, str]()
    for start in range(0, len(wanted), NAMES_PER_QUERY):
        names.update(Unit.objects.filter(pk__in=wanted[start : start + NAMES_PER_QUERY]).values_list("pk", by))
    return [names.get(key, "") for key in wanted]
