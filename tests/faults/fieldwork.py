"""A study on an installation that may be failing, and what must be true of it afterwards."""

import json
from collections import Counter

from tests.faults.installation import PATIENCE
from tests.processes import wait_until
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results

LARGE = 21_000  # more rows than one bulk transaction takes


class Fieldwork(RemoteStudy):
    patience = PATIENCE

    def __init__(self, site, **changes):
        super().__init__(site, DESIGN | changes)

    @property
    def id(self):
        return self.path.rstrip("/")

    def offer(self, content):
        return self.ask("POST", "uploads/", files={"file": ("results.csv", content)})

    def launched(self):
        """The first sheet."""
        self.call("POST", "launch/")
        return self.sheet(1)

    def sheet(self, number):
        return self.table(f"batches/{number}/sheet.csv")

    def settled(self, seconds=PATIENCE):
        return wait_until(lambda: (study := self.call("GET").json())["status"] != "analysing" and study, seconds, 0.1)

    def state(self, seconds=PATIENCE):
        study = self.settled(seconds)
        return study["status"], study["current_batch"]

    def answered(self):
        """How many rows have a result, which the data file and the batches' counts must agree on."""
        in_file = sum(row["spent"] != "" for row in self.table("data.csv"))
        assert in_file == sum(batch["answered"] for batch in self.call("GET").json()["batches"])
        return in_file

    def play(self):
        """From a draft to the finish, with nothing in the way."""
        self.call("POST", "launch/")
        while (state := self.state())[0] == "collecting":
            self.upload(results(self.sheet(state[1])))
        return self

    def outcome(self):
        """All that was issued, stored and decided, less the ids and times that differ from one study to the next."""
        stored = self.server.rows("decision", "after, CAST(state AS text), CAST(report AS text)", self)
        events = Counter(kind for (kind,) in self.server.rows("event", "kind", self))
        return {
            "status": self.state(),
            "data": [list(row.values())[1:] for row in self.table("data.csv")],
            "decisions": [(after, json.loads(state), json.loads(report)) for after, state, report in stored],
            "sheets": [row for row in self.server.rows("batch", "number, size, status", self) if row[2] != "pending"],
            "events": [events[kind] for kind in ("launched", "sheet_issued", "batch_closed", "decided")],
        }
