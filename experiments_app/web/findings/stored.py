"""A stored decision as the pages present it. Nothing is refitted."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar, cast

from django.core.cache import cache
from django.urls import reverse

from experiments_app.engine import Design
from experiments_app.engine import decision as engine
from experiments_app.models import Decision, Study
from experiments_app.prose import figures, wording

from . import tables

MOST_CUBES = 100  # in a table, unless all are asked for: the classic rule can make 20,000

Value = TypeVar("Value")


def remembered(study: Study, decision_id: int, name: str, work_out: Callable[[], Value]) -> Value:
    """Kept in this process's memory, since a decision never changes."""
    return cast(Value, cache.get_or_set(f"{study.pk}/{decision_id}/{name}", work_out, timeout=None))


@dataclass(frozen=True)
class Search:
    """What the pages say of a decision's cubes, of which there can be too many to read for each request."""

    sentence: str
    fates: Counter[str]
    live_share: float
    versions: dict[str, str]


@dataclass
class Findings:
    """Each part is worked out only if a template asks for it."""

    decision: Decision

    @cached_property
    def design(self) -> Design:
        """As it stood then: a later amendment may have changed the ranges."""
        current = self.decision.study.protocol  # every page has read it already
        return current.design if current.pk == self.decision.protocol_id else self.decision.protocol.design

    @cached_property
    def decided(self) -> engine.Decision:
        return engine.Decision.from_dict(self.decision.state)

    @cached_property
    def verdict(self) -> wording.Verdict | None:
        """None until there are results."""
        report = self.decision.report
        return wording.judge(self.design, report, self.decision.final) if report["best"] else None

    @cached_property
    def search(self) -> Search:
        def summarise() -> Search:
            cubes, sentence = self.decided.cubes, wording.describe_decision(self.design, self.decided)
            live_share = sum(cube.share for cube in cubes if cube.in_play)
            return Search(sentence, Counter(cube.fate for cube in cubes), live_share, self.decided.versions)

        return remembered(self.decision.study, self.decision.pk, "search", summarise)

    def narrowing(self) -> str:
        return self.search.sentence

    def cube_table(self) -> tables.Table:
        return remembered(self.decision.study, self.decision.pk, "cubes", self._leading_cube_table)

    def whole_cube_table(self) -> tables.Table:
        return tables.cube_table(self.design, self.decided.cubes, self.decision.after)

    def _leading_cube_table(self) -> tables.Table:
        decision, cubes, sign = self.decision, self.decided.cubes, self.design.sign
        if len(cubes) <= MOST_CUBES:
            return self.whole_cube_table()
        ranked = sorted(cubes, key=lambda cube: (not cube.in_play, cube.estimate is None, -sign * (cube.estimate or 0)))
        return replace(
            tables.cube_table(self.design, ranked[:MOST_CUBES], decision.after),
            note=f"These are the most promising {MOST_CUBES} of the {len(cubes):,} cubes, by status and estimate.",
            whole=reverse("chart-numbers", args=[decision.study_id, decision.pk, "cubes"], query={"whole": ""}),
        )

    def gain(self) -> dict[str, str] | None:
        report = self.decision.report
        if report["confirmation"]:
            return figures.interval(report["confirmation"], self.unit()) | {
                "baseline": "the control, in the confirmation"
            }
        if not report["gain"] or report["control_wins"]:
            return None
        return figures.interval(report["gain"], self.unit()) | {"baseline": wording.baseline_name(report)}

    def expected(self) -> dict[str, str] | None:
        expected = self.decision.report["expected"]
        return figures.interval(expected, self.unit()) if expected else None

    def guardrail(self) -> dict[str, str] | None:
        guardrail = self.decision.report["guardrail"]
        return figures.interval(guardrail) if guardrail and guardrail["estimate"] is not None else None

    def non_compliance(self) -> str:
        return figures.percent(self.decision.report["compliance"]["share"])

    def at_edge(self) -> dict[str, str] | None:
        """Not once the ranges have been changed."""
        return self.decision.report["at_edge"] if self.design.factors == self.decision.study.design.factors else None

    def objective(self) -> str:
        return figures.objective_name(self.design)

    def unit(self) -> str | None:
        return figures.objective_unit(self.design)

    def region(self) -> str:
        return figures.region(self.design, self.decision.report["region_bounds"])
