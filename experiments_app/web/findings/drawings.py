"""A decision's charts, drawn or as tables. The kinds: response, region, cubes, narrowing, batches, outcome-N."""

import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from django.http import Http404

from experiments_app import charts
from experiments_app.engine import Design
from experiments_app.engine.design import Outcome
from experiments_app.models import Decision
from experiments_app.prose import figures
from experiments_app.reads import packed, queries

from . import tables
from .stored import Findings


class Picture(NamedTuple):
    title: str
    percent: bool  # its numbers are shares of 1, which are drawn as percentages
    numbers: dict[str, Any]


def drawn(decision: Decision, kind: str, format: str = "svg", narrow: bool = False) -> bytes:
    """Drawn once, for every process and every later start."""

    def draw() -> packed.Arrays:
        return {"bytes": np.frombuffer(charts.render(_figure(decision, kind, narrow), format), np.uint8)}

    name = f"chart {decision.pk} {kind} {format} {narrow:d}"
    return packed.kept(decision.study_id, name, _drawing_code(), draw)["bytes"].tobytes()


@cache
def _drawing_code() -> int:
    """A checksum of the code that draws, so that an upgrade which changes it has every chart drawn again."""
    folders = (Path(file).parent for file in (__file__, figures.__file__, charts.__file__))
    sources = [source for folder in folders for source in sorted(folder.glob("*.py"))]
    return zlib.crc32(b"".join(map(Path.read_bytes, sources)))


def numbers(decision: Decision, kind: str, whole: bool = False) -> list[tables.Table]:
    design = decision.protocol.design
    if kind in ("cubes", "narrowing"):
        # The cubes of two factors are drawn for one decision, and any others for all that led to it.
        shown = [decision] if kind == "cubes" and len(design.factors) == 2 else decisions_to(decision)
        table = Findings.whole_cube_table if whole else Findings.cube_table
        return [table(Findings(each)) for each in reversed(shown)]
    if kind == "region" and decision.report["region"]:
        return [tables.region_table(design, decision.report["region"], "Parts of the region")]
    if kind == "batches":
        curves = {f"Batch {each['batch']}": each["slices"] for each in _batch_curves(decision)}
        curves["All batches"] = _picture(decision, "response").numbers["slices"]
        return [table for title, slices in curves.items() for table in tables.curve_tables(design, slices, title)]
    return tables.response_tables(design, _picture(decision, kind).numbers)


def outcome_kinds(decision: Decision) -> dict[str, Outcome]:
    """The outcomes that have a picture of their own."""
    pictures = (decision.details or {}).get("outcomes", {})
    outcomes = enumerate(decision.protocol.design.outcomes, 1)
    return {f"outcome-{at}": outcome for at, outcome in outcomes if pictures.get(outcome.name)}


def decisions_to(decision: Decision) -> list[Decision]:
    """From the one that opened the study."""
    return [*queries.decisions(decision.study).filter(after__lt=decision.after), decision]


def axes_of(design: Design) -> list[charts.Axis]:
    return [charts.Axis(figures.labelled(f.name, f.unit), f.scale == "log", f.bounds, f.values) for f in design.factors]


def _figure(decision: Decision, kind: str, narrow: bool) -> Any:
    design, report = decision.protocol.design, decision.report
    axes = axes_of(design)

    def in_order(by_factor: dict[str, Any]) -> list[Any]:
        return [by_factor.get(factor.name) for factor in design.factors]

    verdict = Findings(decision).verdict
    # A chart marks this point as recommended, which a best guess is not.
    best = in_order(report["best"]) if verdict and verdict.backed and not report["control_wins"] else None
    if kind in ("cubes", "narrowing"):
        states = [each.state for each in decisions_to(decision)]
        steps = [[cube | {"bounds": in_order(cube["bounds"])} for cube in state["cubes"]] for state in states]
        return charts.cubes_figure(axes, steps, best, narrow=narrow, every_step=kind == "narrowing")
    if kind == "batches":
        title, percent, pooled = _picture(decision, "response")
        own = {
            each["batch"]: in_order({curve["factor"]: curve for curve in each["slices"]})
            for each in _batch_curves(decision)
        }
        return charts.batches_figure(axes, title, own, pooled["slices"], narrow=narrow, percent=percent)
    title, percent, picture = _picture(decision, kind)
    region = in_order(report["region_bounds"]) if kind == "response" and not report["control_wins"] else None
    return charts.response_figure(axes, title, picture, best, region, narrow=narrow, percent=percent)


def _picture(decision: Decision, kind: str) -> Picture:
    design = decision.protocol.design
    if kind == "response" and decision.picture:
        title = figures.labelled(figures.objective_name(design), figures.objective_unit(design))
        return Picture(title, figures.objective_is_rate(design), decision.picture)
    if decision.details and (outcome := outcome_kinds(decision).get(kind)):
        binary = outcome.kind == "binary"
        title = figures.labelled(outcome.name, None if binary else outcome.unit)
        return Picture(title, binary, decision.details["outcomes"][outcome.name])
    raise Http404


def _batch_curves(decision: Decision) -> list[dict[str, Any]]:
    if not (curves := (decision.details or {}).get("batch_curves")):
        raise Http404
    return list(curves)
