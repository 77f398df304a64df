"""A stored decision as the pages present it. Nothing is refitted."""

from dataclasses import dataclass
from functools import cached_property

from experiments_app.engine import Design
from experiments_app.engine import decision as engine
from experiments_app.models import Decision
from experiments_app.prose import figures, wording

from . import tables


@dataclass
class Findings:
    """Each part is worked out only if a template asks for it."""

    decision: Decision

    @cached_property
    def design(self) -> Design:
        """As it stood then: a later amendment may have changed the ranges."""
        return self.decision.protocol.design

    @cached_property
    def decided(self) -> engine.Decision:
        return engine.Decision.from_dict(self.decision.state)

    @cached_property
    def verdict(self) -> wording.Verdict | None:
        """None until there are results."""
        report = self.decision.report
        return wording.judge(self.design, report, self.decision.final) if report["best"] else None

    def narrowing(self) -> str:
        return wording.describe_decision(self.design, self.decided)

    def cube_table(self) -> tables.Table:
        when = f"after batch {self.decision.after}" if self.decision.after else "at the start"
        return tables.cube_table(self.design, self.decided.cubes, f"Cubes {when}")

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
