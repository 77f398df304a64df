"""The shape of a study's report."""

from dataclasses import dataclass
from typing import Any

BAYES_FACTOR = 6  # against a flat surface, above which a study is conclusive; set by simulation


@dataclass(frozen=True)
class Appraisal:
    report: dict[str, Any]
    picture: dict[str, Any] | None  # what the charts draw; None when there are no results


def empty_report() -> dict[str, Any]:
    """The report of a study that has no results yet."""
    findings = ("best", "gain", "expected", "baseline", "control_wins", "runner_up", "conclusive")
    region = ("region", "region_bounds", "region_share", "control_in_region", "about_as_good")
    where_they_apply = ("confirmation", "guardrail", "compliance", "at_edge", "clusters", "assumptions")
    return dict.fromkeys((*findings, *region, *where_they_apply)) | {"batches": 0, "participants": 0}
