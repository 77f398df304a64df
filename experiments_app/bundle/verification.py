"""Recomputing a bundle's decisions and sheets, each from the stored one before it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import IO, Any

import numpy as np

from experiments_app.engine import narrowing
from experiments_app.engine.decision import Decision
from experiments_app.engine.sheet import Sheet, Shortfall
from experiments_app.tabular import text_cell
from experiments_app.tabular.output.writing import number_texts

from .archive import data_columns, read_bundle
from .record import BadBundle, Record
from .units import stretches

TOLERANCE = 1e-6  # another processor may round a long sum differently
PICTURE_TOLERANCE = 2e-5  # its numbers are stored to six digits, and may round either way
EXACT = {"best", "bounds", "start", "stop", "leader", "treatment", "region", "region_bounds"}


@dataclass(frozen=True)
class Verdict:
    record: Record
    difference: str | None  # the first; None if everything was reproduced
    other_versions: str | None = None  # set if the difference is in a decision that other versions made


def verify(file: IO[bytes]) -> Verdict:
    """Raises BadBundle if the files do not even agree with each other."""
    record = read_bundle(file)
    try:
        for place, entry in enumerate(record.documents.decisions):
            if difference := next(_differences(record, place), None):
                return Verdict(record, difference, _other_versions(entry.state["versions"]))
        return Verdict(record, next(chain(_unexplained(record), _data_differences(record, file)), None))
    except BadBundle:
        raise
    except (ValueError, LookupError, TypeError) as error:
        raise BadBundle(f"The bundle's decisions cannot be replayed: {str(error)[:300]}") from error


def _differences(record: Record, place: int) -> Iterator[str]:
    entry = record.documents.decisions[place]
    design, history, stored = record.designs[entry.version], record.history(place), Decision.from_dict(entry.state)
    where = f"The decision after batch {entry.after}" if entry.after else "The opening decision"
    again = narrowing.decide(design, history, entry.after).to_dict() | {"versions": stored.versions}
    yield from _compare(entry.state, again, f"{where} differs at state", TOLERANCE)
    appraisal = narrowing.appraise(design, history, stored)
    yield from _compare(entry.report, appraisal.report, f"{where} differs at report", TOLERANCE)
    yield from _compare(entry.picture, appraisal.picture, f"{where} differs at picture", PICTURE_TOLERANCE)
    for sheet, issued in zip(record.sheets, record.documents.sheets, strict=True):
        if issued.decision == place:
            try:
                drawn = narrowing.draw_sheet(design, stored, history)
            except Shortfall as short:
                yield f"The sheet of batch {issued.number} could not have been issued: {short}"
            else:
                yield from (f"The sheet of batch {issued.number} {text}" for text in _compare_sheets(sheet, drawn))


def _compare(stored: Any, again: Any, path: str, tolerance: float) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(again, dict):
        for key in again | stored:
            yield from _compare(stored.get(key), again.get(key), f"{path}.{key}", 0 if key in EXACT else tolerance)
    elif isinstance(stored, list) and isinstance(again, list | tuple):
        for at, pair in enumerate(zip_longest(stored, again)):
            yield from _compare(*pair, f"{path}[{at}]", tolerance)
    elif stored != again and not _close(stored, again, tolerance):
        yield f"{path}: the bundle has {str(stored)[:80]}, and recomputing gives {str(again)[:80]}."


def _close(a: Any, b: Any, tolerance: float) -> bool:
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return numbers and math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance)


def _compare_sheets(stored: Sheet, drawn: Sheet) -> Iterator[str]:
    if len(stored) != len(drawn):
        yield f"has {len(stored):,} rows, and recomputing gives {len(drawn):,}."
    for name in ("treatments", "arm", "probability", "unit"):
        mine, theirs = getattr(stored, name), getattr(drawn, name)
        if len(rows := np.argwhere(np.atleast_1d(mine != theirs))):
            row = rows[0, 0]
            yield f"differs in row {row + 1}'s {name}: it has {mine[row]}, and recomputing gives {theirs[row]}."


def _unexplained(record: Record) -> Iterator[str]:
    """What no decision vouches for: the designs' hashes, its own marks, and stray sheets."""
    documents = record.documents
    for entry in documents.protocols:
        if record.designs[entry.version].digest != entry.digest:
            yield f"Version {entry.version} of the design does not have the hash that was recorded for it."
    if documents.protocols[0].digest not in documents.study.preregistration:
        yield "The design at launch is not the one that was pre-registered: their hashes differ."
    latest = {decision.after: decision for decision in documents.decisions}
    for decision in documents.decisions:
        if decision.live != (decision is latest[decision.after]):
            yield f"The decision marked as live after batch {decision.after} is not the last one made then."
        if decision.final != Decision.from_dict(decision.state).finished:
            yield f"The decision after batch {decision.after} is wrongly marked as final, or as not."
    for sheet in documents.sheets:
        if documents.decisions[sheet.decision].after != sheet.number - 1:
            yield f"The sheet of batch {sheet.number} does not follow from the decision before it."


def _data_differences(record: Record, file: IO[bytes]) -> Iterator[str]:
    design = record.design
    names = ["assignment_id", "batch", "arm", *(each.name for each in design.factors)]
    names += [*(each.name for each in design.measures), "probability", "objective"]
    if layout := design.roster:
        names += [*filter(None, [layout.id, layout.stratum, layout.cluster]), *layout.covariates]
    issued = [place for place, sheet in enumerate(record.documents.sheets) if sheet.status != "void"]
    expected = chain.from_iterable(_data_rows(record, place) for place in issued)
    for row, (listed, implied) in enumerate(zip_longest(data_columns(file, names), expected), 2):
        if listed != implied:
            yield f"Row {row} of data.csv is {listed}, and the sheets and observations give {implied}."


def _data_rows(record: Record, place: int) -> Iterator[tuple[str, ...]]:
    design, sheet = record.design, record.sheets[place]
    stored = record.outcomes(place, record.documents.study.revision)
    values, treatments = stored | design.completed(stored), sheet.treatments
    numbers = [*treatments.T, *values.values(), sheet.probability, design.objective_values(treatments, values)]
    for part in stretches(len(sheet)):
        ids = record.ids(place, np.arange(part.start, part.stop))
        batch, arms = [str(record.documents.sheets[place].number)] * len(ids), sheet.menu.arm[sheet.choice[part]]
        columns: list[Iterable[str]] = [ids, batch, arms.tolist(), *(number_texts(each[part]) for each in numbers)]
        if design.roster and sheet.unit is not None:
            units = record.units[sheet.unit[part]]
            columns += (map(text_cell, names) for names in units.named(design.roster))
            columns += map(number_texts, units.covariates.T)
        yield from zip(*columns, strict=True)


def _other_versions(stored: Any) -> str | None:
    if stored == narrowing.VERSIONS:
        return None
    then, now = (", ".join(f"{name} {each[name]}" for name in sorted(each)) for each in (stored, narrowing.VERSIONS))
    return f"Other versions made it ({then}; these are {now}), which may explain this. Install those to check it."
