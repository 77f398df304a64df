"""The shape of a study's report."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Appraisal:
    report: dict[str, Any]
    picture: dict[str, Any] | None  # what the charts draw; None when there are no results


def empty_report() -> dict[str, Any]:
    """The report of a study that has no results yet."""
    findings = ("best", "gain", "expected", "baseline", "control_wins", "runner_up", "conclusive")
    return dict.fromkeys((*findings, "region", "region_bounds", "region_share", "control_in_region")) | {
        "batches": 0,
        "participants": 0,
    }
