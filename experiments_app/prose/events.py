"""A sentence for each kind of event. A bundle can bring any kind with any details, so nothing about them is assumed."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

LONGEST_TEXT = 2000
NEEDS = {"money": "more money", "units": "more units", "replicates": "more units or a smaller menu"}


class Details:
    """Each method raises if the detail is absent or of another type."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given

    def number(self, key: str) -> str:
        return f"{self.given[key]:,d}"

    def count(self, key: str, noun: str) -> str:
        return f"{self.number(key)} {noun}{'' if self.given[key] == 1 else 's'}"

    def text(self, key: str) -> str:
        return " ".join(self.given[key].split())[:LONGEST_TEXT]

    def time(self, key: str) -> str:
        at = datetime.fromisoformat(self.given[key]).astimezone(UTC)
        return f"{at.day} {at:%b %Y, %H:%M} UTC"

    def has(self, key: str) -> bool:
        return bool(self.given.get(key))

    def also(self, **phrases: str) -> str:
        """A further sentence, of the counts that are not zero."""
        parts = [f"{phrase}: {self.number(key)}" for key, phrase in phrases.items() if self.has(key)]
        return f" {'; '.join(parts).capitalize()}." if parts else ""

    @property
    def batch(self) -> str:
        return f"batch {self.number('batch')}"

    @property
    def results(self) -> str:
        return f"results for {self.number('answered')} of {self.count('size', 'row')}"

    @property
    def reason(self) -> str:
        return f"Reason: “{self.text('reason')}”"


def _deadline_set(d: Details) -> str:
    if not d.has("at"):
        return f"Removed the deadline of {d.batch}."
    return f"Set {d.batch} to close on {d.time('at')}, if {d.given['share']:.0%} of its rows have a result."


def _deadline_passed(d: Details) -> str:
    outcome = "That was enough to close it." if d.has("closes") else "That is too few, so it stays open."
    return f"The deadline of {d.batch} passed with {d.results}. {outcome}"


def _uploaded(d: Details) -> str:
    return f"Uploaded new results for {d.count('saved', 'row')}." + d.also(
        changed="corrected", late="late", already_stored="stored before", unknown="unknown ids", invalid="invalid"
    )


def _decided(d: Details) -> str:
    return f"Analysed the results up to {d.batch}." if d.has("batch") else "Planned the first batch again."


def _imported(d: Details) -> str:
    checked = "Its decisions were reproduced." if d.has("verified") else "Its decisions could not all be reproduced."
    return f"Imported the study from a bundle. {checked}"


# Notices repeat these sentences to the field role, so none may hold an estimate, an outcome or an error's text.
SENTENCES: dict[str, Callable[[Details], str]] = {
    "created": lambda d: "Created the draft.",
    "edited": lambda d: "Edited the draft's design.",
    "imported": _imported,
    "units_added": lambda d: f"Added {d.count('added', 'unit')} to the roster." + d.also(invalid="rows with a problem"),
    "carried_restored": lambda d: f"Filled in the carried columns of {d.count('units', 'unit')}.",
    "roster_removed": lambda d: "Removed the roster.",
    "pilot_imported": lambda d: f"Imported a pilot of {d.count('added', 'row')}.",
    "pilot_removed": lambda d: "Removed the pilot.",
    "rehearsal_failed": lambda d: "A rehearsal of the draft could not be completed.",
    "launched": lambda d: f"Launched the study, and locked its design (hash {d.text('design')[:12]}).",
    "sheet_issued": lambda d: f"Issued the sheet for {d.batch}, with {d.count('size', 'row')}.",
    "sheet_voided": lambda d: f"Voided the sheet for {d.batch}. {d.reason}",
    "deadline_set": _deadline_set,
    "deadline_passed": _deadline_passed,
    "results_uploaded": _uploaded,
    "zeros_declared": lambda d: f"Declared the results of {d.count('saved', 'absent row')} to be zero.",
    "upload_retracted": lambda d: f"Retracted an upload. {d.reason}",
    "batch_closed": lambda d: f"Closed {d.batch}, with {d.results}.",
    "batch_held": lambda d: f"Held {d.batch} for review, because its results look wrong.",
    "decided": _decided,
    "waiting": lambda d: f"The sheet for {d.batch} is waiting for {NEEDS[d.text('needs')]}.",
    "finished": lambda d: f"Wrote the final report, after {d.batch}.",
    "analysis_failed": lambda d: "The results could not be analysed.",
    "analysis_retried": lambda d: "Asked for the analysis to be tried again.",
    "details_failed": lambda d: "The report's curves and tables could not be worked out.",
    "amended": lambda d: f"Amended the design, to version {d.number('version')}. {d.reason}",
    "participant_erased": lambda d: "Erased one participant's identifiers.",
    "archived": lambda d: "Archived the study.",
    "brought_back": lambda d: "Brought the study back from the archive.",
    "invited": lambda d: f"Invited {d.text('email') if d.has('email') else 'someone by link'} as {d.text('role')}.",
    "invitation_revoked": lambda d: f"Revoked an invitation{' to ' + d.text('email') if d.has('email') else ''}.",
    "joined": lambda d: f"Joined the team as {d.text('role')}, invited by {d.text('inviter')}.",
    "role_changed": lambda d: f"Changed the role of {d.text('member')} from {d.text('was')} to {d.text('role')}.",
    "member_removed": lambda d: f"Removed {d.text('member')} from the team.",
    "left": lambda d: "Left the team.",
    "restored": lambda d: f"Gave the place of {d.text('was')} to {d.text('member')}, as {d.text('role')}.",
}


def sentence(kind: str, details: Mapping[str, Any]) -> str:
    try:
        return SENTENCES[kind](Details(details))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return f"Recorded “{kind.replace('_', ' ')}”, in a form that this version cannot describe."
