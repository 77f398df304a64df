"""A form for KoboToolbox, ODK and SurveyCTO that looks up the treatment by id and records the outcomes.

Expressions are made of names from `tool_names` and of numbers. Users' own words reach only labels, through `plain`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from experiments_app.tabular.contents.values import Field

from .exports import ID, KEY, LABEL, decimal_text, plain
from .writing import workbook

COLUMNS = ("type", "name", "label", "hint", "required", "relevant", "constraint", "constraint_message", "calculation")
YES_NO = [("yes_no", "1", "Yes"), ("yes_no", "0", "No")]

Row = dict[str, str]


@dataclass(frozen=True)
class XlsForm:
    title: str
    sheet: str  # the name of the attached file, without .csv
    names: Mapping[str, str]  # the study's name -> its name in the tools
    factors: Sequence[str]
    outcomes: Sequence[Field]
    units: Mapping[str, str | None]
    gates: Mapping[str, str | None]  # outcome -> the outcome whose 0 skips it
    roster: bool = False

    def workbook(self) -> IO[bytes]:
        rows = [*self._lookup(), *map(self._question, sorted(self.outcomes, key=self._place))]
        return workbook(
            {
                "survey": (COLUMNS, [[row.get(column, "") for column in COLUMNS] for row in rows]),
                "choices": (("list_name", "name", "label"), YES_NO),
                "settings": (("form_title", "form_id"), [(plain(self.title) or "Study", f"{self.sheet}form")]),
            }
        )

    def _lookup(self) -> Iterator[Row]:
        # Each label is its column's name, since KoboToolbox heads its exports with labels.
        yield {
            "type": "text",
            "name": ID,
            "label": "Assignment id",
            "hint": "As on the sheet: in capitals, with its hyphen.",
            "required": "yes",
            "constraint": f"string-length({self._pull(KEY, '.')}) > 0",
            "constraint_message": "This id is not on the current sheet. Check each letter.",
        }
        # The form's own names have a hyphen, which none from `tool_names` has.
        shown = []
        if self.roster:
            yield {"type": "calculate", "name": "sheet-unit", "calculation": self._pull(LABEL)}
            shown.append("For ${sheet-unit}")
        for factor in self.factors:
            name = self.names[factor]
            yield {"type": "calculate", "name": name, "calculation": self._pull(name)}
            shown.append(f"{self._label(factor)}: ${{{name}}} {plain(self.units.get(factor) or '')}".strip())
        yield {"type": "note", "name": "sheet-treatment", "label": "\n".join(["Give this treatment.", *shown])}

    def _question(self, outcome: Field) -> Row:
        limits = [(">=", outcome.low), ("<=", outcome.high)]
        constraint = " and ".join(f". {sign} {decimal_text(limit)}" for sign, limit in limits if limit is not None)
        unit = plain(self.units.get(outcome.name) or "")
        return {
            "type": "select_one yes_no" if outcome.binary else "decimal",
            "name": self.names[outcome.name],
            "label": self._label(outcome.name),
            "hint": f"{f'In {unit}. ' if unit else ''}Leave it blank if there is no answer.",
            "relevant": " and ".join(f"not(${{{self.names[gate]}}} = 0)" for gate in self._gates(outcome.name)),
            "constraint": constraint,
            "constraint_message": f"Give {outcome.advice}." if constraint else "",
        }

    def _gates(self, name: str) -> list[str]:
        """A gate that was itself skipped is blank rather than 0, so the gates before it count too."""
        gate = self.gates.get(name)
        return [*self._gates(gate), gate] if gate else []

    def _place(self, outcome: Field) -> list[int]:
        """The study's order, except that a question follows its gate."""
        order = [each.name for each in self.outcomes]
        return [order.index(name) for name in (*self._gates(outcome.name), outcome.name)]

    def _label(self, name: str) -> str:
        return plain(name) or plain(self.names[name])

    def _pull(self, column: str, key: str = f"${{{ID}}}") -> str:
        return f"pulldata('{self.sheet}', '{column}', '{KEY}', {key})"
