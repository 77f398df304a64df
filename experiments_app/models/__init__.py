"""The tables and their constraints."""

from .accounts import User
from .decisions import Decision
from .results import Observation, Upload, WaitingFile
from .sheets import Assignment, Batch, Treatment, Unit
from .studies import Event, Membership, Protocol, Study
from .work import Heartbeat, Job

__all__ = [
    "Assignment",
    "Batch",
    "Decision",
    "Event",
    "Heartbeat",
    "Job",
    "Membership",
    "Observation",
    "Protocol",
    "Study",
    "Treatment",
    "Unit",
    "Upload",
    "User",
    "WaitingFile",
]
