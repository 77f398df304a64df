"""`kill -9` at random moments, while studies are being played. BLIN_KILLS is how many, and BLIN_KILL_SEED the seed."""

import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import requests

from experiments_app.models.work import ATTEMPTS
from tests.faults.fieldwork import LARGE, Fieldwork
from tests.faults.installation import PATIENCE
from tests.processes import wait_until
from tests.studies import results

KILLS = int(os.environ.get("BLIN_KILLS", "8"))
SEED = int(os.environ.get("BLIN_KILL_SEED", "1"))
PLANS = [[LARGE, LARGE], [200, 200, 200]]
# "results" is the part of an upload that writes its rows, and "sheet" the same of a launch or a decision.
STRETCHES = ["upload", "results", "decision", "sheet"]


class Persistent(Fieldwork):
    """A field team that asks again whenever it gets no answer. Any answer but the right one fails the test."""

    def __init__(self, site, **changes):
        self.acknowledged, self.resent = [], 0
        super().__init__(site, **changes)

    def once(self, *arguments, **options):
        assert self.server.up.wait(PATIENCE)
        with suppress(requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            return [super().ask(*arguments, **options)]

    def ask(self, *arguments, **options):
        return wait_until(lambda: self.once(*arguments, **options), PATIENCE)[0]

    def play(self):
        self.call("POST", "launch/")
        stored = 0
        while (study := self.settled())["status"] == "collecting":
            rows = self.sheet(study["current_batch"])
            assert len(rows) == study["batches"][-1]["size"]
            for part in rows[:50], rows[50:]:
                self.deliver(part, stored)
                stored += len(part)
        return self

    def deliver(self, rows, stored):
        while not (answer := self.once("POST", "uploads/", files={"file": ("results.csv", results(rows))})):
            self.resent += 1
            assert self.answered() in (stored, stored + len(rows))
        assert answer[0].status_code == 201, answer[0].text
        self.acknowledged.append(answer[0].json())


class Killer:
    """Waits for a stretch of code to start, then for a random part of the time that it took when undisturbed."""

    def __init__(self, site):
        self.site, self.random = site, random.Random(SEED)
        self.landed, self.victims = Counter(), Counter()
        self.lengths, started = {stretch: [] for stretch in STRETCHES}, {}
        for mark in site.trace():
            if mark.kind == "start":
                started[mark.stretch] = mark.at
            elif mark.kind == "end" and mark.stretch in STRETCHES:
                self.lengths[mark.stretch].append(mark.at - started[mark.stretch])

    def strike(self, stretch, playing):
        if stretch == "any":
            time.sleep(self.random.uniform(0, 1))
            return self.kill(self.random.choice(sorted(self.site.processes)))
        seen = len(self.site.trace())

        def started():
            assert not playing.done(), playing.result()
            return next((m for m in self.site.trace()[seen:] if (m.stretch, m.kind) == (stretch, "start")), None)

        mark = wait_until(started, PATIENCE, 0.002)
        time.sleep(self.random.random() * self.random.choice(self.lengths[stretch]))
        name = next(name for name, process in self.site.processes.items() if process.pid == mark.group)
        if self.random.random() < 0.25 and mark.pid != mark.group:  # as when memory runs out: its parent lives on
            os.kill(mark.pid, signal.SIGKILL)
            return self.count(f"a child of {name}", lambda each: each.pid == mark.pid)
        return self.kill(name)

    def kill(self, name):
        group = self.site.processes[name].pid
        self.site.kill(name)
        self.count(name, lambda mark: mark.group == group)
        self.site.start(name)

    def count(self, victim, died):
        """A kill landed in the stretches that its victim started and never ended."""
        last = {(mark.pid, mark.stretch): mark for mark in self.site.trace() if died(mark)}
        self.landed.update({mark.stretch for mark in last.values() if mark.kind == "start"} & set(STRETCHES))
        self.site.marks[:] = [mark for mark in self.site.marks if not died(mark)]
        self.victims[victim] += 1


def test_killed_at_random_moments_studies_end_as_they_do_undisturbed(site):
    site.trace().clear()
    undisturbed = [Persistent(site, batches=plan).play().outcome() for plan in PLANS]
    killer, enough, played = Killer(site), threading.Event(), []

    def play():
        for plan, expected in cycle(zip(PLANS, undisturbed, strict=True)):
            if enough.is_set():
                return
            played.append((Persistent(site, batches=plan).play(), expected))

    with ThreadPoolExecutor(1) as pool:
        playing = pool.submit(play)
        try:
            for _ in range(KILLS):
                killer.strike(killer.random.choice([*STRETCHES, "sheet", "any"]), playing)
            for stretch in STRETCHES * 20:
                if not killer.landed[stretch]:
                    killer.strike(stretch, playing)
        finally:
            enough.set()
        playing.result()

    assert all(killer.landed[stretch] for stretch in STRETCHES)
    for (study, expected), plan in zip(played, cycle(PLANS)):
        assert expected["status"] == ("finished", len(plan))
        assert expected["events"] == [1, len(plan), len(plan), len(plan)]
        assert study.outcome() == expected
        listed = study.call("GET", "uploads/").json()
        assert all(upload in listed for upload in study.acknowledged)
        assert sum(upload["counts"]["saved"] for upload in listed) == sum(plan)
        assert ("failed",) not in site.rows("job", "status", study)
    report(site, killer, [study for study, _ in played])


def report(site, killer, studies):
    def across(table, column):
        return [value for study in studies for (value,) in site.rows(table, column, study)]

    print(f"\n{site.mode}: {killer.victims.total()} kills {dict(killer.victims)}, inside {dict(killer.landed)}")
    print(f"  {len(studies)} studies, {sum(len(study.acknowledged) for study in studies)} acknowledged uploads")
    print(f"  {sum(study.resent for study in studies)} sent again; most attempts {max(across('job', 'attempt'))}")
    sheets = [
        size
        for size, status in zip(across("batch", "size"), across("batch", "status"), strict=True)
        if status == "pending"
    ]
    print(
        f"  left unseen: {across('upload', 'revision').count(None)} uploads and sheets of sizes {dict(Counter(sheets))}"
    )


def test_a_decision_that_is_killed_eleven_times_running_is_still_made(one_machine):
    site, study = one_machine, Fieldwork(one_machine)
    rows = study.launched()
    with site.holding("sheet"):
        site.trace().clear()
        study.upload(results(rows))
        for _ in range(ATTEMPTS + 1):
            wait_until(lambda: any(mark.kind == "held" for mark in site.trace()), PATIENCE)
            site.kill("serve")
            site.trace().clear()
            site.start("serve")
    assert study.state() == ("collecting", 2)
    assert [status for (status,) in site.rows("batch", "status", study)] == [
        "closed",
        *["pending"] * (ATTEMPTS + 1),
        "open",
    ]
