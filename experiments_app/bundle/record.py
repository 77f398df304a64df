"""What a bundle holds. The small parts are JSON documents, and the rows are arrays."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Literal
from zoneinfo import available_timezones

import numpy as np
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, JsonValue

from experiments_app.assignment_ids import LETTERS, IdScheme
from experiments_app.engine import Design
from experiments_app.engine.decision import Decision
from experiments_app.engine.sheet import History, Pilot, Played, Sheet
from experiments_app.tabular import Choices

from .units import Units

FORMAT = 1
OBSERVATION = [("upload", np.int64), ("row", np.int64), ("measure", np.int64), ("value", np.float64)]

Count = Annotated[int, Field(ge=0, lt=2**31)]
Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Document = dict[str, JsonValue]


class BadBundle(ValueError):
    """The file is not a bundle that can be read, or its parts disagree."""


class Entry(BaseModel):
    """Its fields are named after those of the table that it is restored to."""

    model_config = ConfigDict(extra="forbid", from_attributes=True, allow_inf_nan=False)


def _usable_choices(reading: Document) -> Document:
    Choices.from_dict(reading)
    return reading


def _known_zone(zone: str) -> str:
    if zone not in available_timezones():
        raise ValueError("there is no such time zone")
    return zone


class StudyEntry(Entry):
    name: Text
    status: Literal["collecting", "review", "waiting", "analysing", "failed", "finished"]
    current_batch: Count | None
    simulation: Literal["", "price", "incentive", "fertiliser"]
    shortfall: Document | None
    revision: Count
    reading: Annotated[Document, AfterValidator(_usable_choices)]
    zone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    preregistration: Text
    id_prefix: Annotated[str, Field(pattern=f"^[{LETTERS}]{{3,8}}$")]
    id_key: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    created_at: AwareDatetime


class ProtocolEntry(Entry):
    version: Count
    after: Count
    reason: Text
    digest: Text
    created_at: AwareDatetime
    document: Document


class DecisionEntry(Entry):
    after: Count
    version: Count
    revision: Count
    units: Count
    live: bool
    final: bool
    created_at: AwareDatetime
    report: Document
    picture: Document | None
    state: Document


class SheetEntry(Entry):
    number: Count
    status: Literal["open", "held", "closed", "void"]
    decision: Count  # the place in the record of the decision that planned it
    size: Count
    first_serial: Count
    answered: Count
    cost: dict[str, float] | None
    issued_at: AwareDatetime
    deadline: AwareDatetime | None
    deadline_share: float | None
    closed_at: AwareDatetime | None
    closed_revision: Count | None
    concerns: list[Document]
    void_reason: Text


class UploadEntry(Entry):
    revision: Count
    retracted_in: Count | None
    retraction_reason: Text
    imputed: bool
    counts: Document
    repeated: dict[str, Text]  # by the sheet's place in the record
    created_at: AwareDatetime


class EventEntry(Entry):
    kind: Annotated[Text, Field(max_length=32)]
    details: Document
    at: AwareDatetime


class Documents(Entry):
    study: StudyEntry
    protocols: Annotated[list[ProtocolEntry], Field(min_length=1)]
    decisions: Annotated[list[DecisionEntry], Field(min_length=1)]
    sheets: list[SheetEntry]
    uploads: list[UploadEntry]
    events: list[EventEntry]
    pilot: dict[str, list[float]] | None
    erased: list[tuple[Count, Count]] = []  # a unit's place, and how many decisions came before its erasure


@dataclass(frozen=True, eq=False)
class Record:
    documents: Documents
    sheets: list[Sheet]
    observations: list[np.ndarray]  # for each sheet, OBSERVATION rows; an upload is named by its revision
    units: Units

    def __post_init__(self) -> None:
        if any(unit >= len(self.units) for unit, _ in self.documents.erased):
            raise BadBundle("record.json lists an erased unit that is not in units.csv.")

    @cached_property
    def designs(self) -> dict[int, Design]:
        return {entry.version: Design.from_dict(entry.document) for entry in self.documents.protocols}

    @property
    def design(self) -> Design:
        return self.designs[max(self.designs)]

    def ids(self, place: int, rows: np.ndarray) -> list[str]:
        study, entry = self.documents.study, self.documents.sheets[place]
        return IdScheme(study.id_prefix, study.id_key).ids(entry.first_serial + rows)

    def outcomes(self, place: int, revision: int) -> dict[str, np.ndarray]:
        """A sheet's results as they stood at that revision."""
        measures, stored = self.design.measures, self.observations[place]
        values = np.full((len(measures), len(self.sheets[place])), np.nan)
        for upload in self.documents.uploads:
            if upload.revision <= revision < (upload.retracted_in or revision + 1):
                part = stored[stored["upload"] == upload.revision]
                values[part["measure"], part["row"]] = part["value"]
        return {measure.name: row for measure, row in zip(measures, values, strict=True)}

    def history(self, place: int) -> History:
        """What the decision at this place saw."""
        entry, earlier = self.documents.decisions[place], self.documents.decisions[:place]
        design = self.designs[entry.version]
        played = []
        for number in range(1, entry.after + 1):
            # A voided sheet was never decided on, so the batch is the one that replaced it.
            at = max(at for at, sheet in enumerate(self.documents.sheets) if sheet.number == number)
            played.append(Played(self.sheets[at], self.outcomes(at, entry.revision)))
        before = [each for each in earlier if each.after == entry.after - 1]
        previous = Decision.from_dict(before[-1].state) if entry.after else None
        pilot = Pilot.from_columns(design, self.documents.pilot) if self.documents.pilot else None
        roster = self.units[: entry.units].roster(design)
        withdrawn = tuple(unit for unit, decisions in self.documents.erased if decisions <= place)
        history = History(tuple(played), previous, roster and replace(roster, withdrawn=withdrawn), pilot)
        return history.measured_as_in(design)
