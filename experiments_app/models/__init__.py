"""The tables and their constraints."""

from . import patience  # noqa: F401 (it must hear of every connection)
from .accounts import TokenName, User
from .decisions import Decision
from .invitations import Invitation
from .limits import Tally
from .packing import PackedArrays
from .rehearsals import Rehearsal, RehearsalChunk
from .results import FileContent, Observation, Upload, WaitingFile
from .rosters import Erasures, Pilot, RosterFile, Unit
from .sheets import Assignment, Batch, Treatment
from .studies import Event, Membership, Protocol, Study
from .work import Heartbeat, Job

__all__ = [
    "Assignment",
    "Batch",
    "Decision",
    "Erasures",
    "Event",
    "FileContent",
    "Heartbeat",
    "Invitation",
    "Job",
    "Membership",
    "Observation",
    "PackedArrays",
    "Pilot",
    "Protocol",
    "Rehearsal",
    "RehearsalChunk",
    "RosterFile",
    "Study",
    "Tally",
    "TokenName",
    "Treatment",
    "Unit",
    "Upload",
    "User",
    "WaitingFile",
]
