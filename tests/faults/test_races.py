"""Twenty clients at one study at once, and messages that come twice."""

import os
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from celery import Celery

from experiments_app.engine import Design, Experiment
from tests.faults.fieldwork import Fieldwork
from tests.processes import wait_until
from tests.studies import DESIGN, results, spent

CLIENTS = 20
ROUNDS = 25 if "BLIN_KILLS" in os.environ else 1
PLAN = {"batches": [280, 40]}


def at_once(calls):
    line = threading.Barrier(len(calls))

    def run(call):
        line.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def assert_decided_without_the_late(study, rows):
    """The library, told only the results that are not marked late, must reach the stored decision and next sheet."""
    assert study.state() == ("collecting", 2)
    data = study.table("data.csv")[: len(rows)]
    assert [float(row["spent"]) for row in data] == [spent(row) for row in rows]
    late = np.array([row.get("flags") == "late" for row in data])
    experiment = Experiment(Design.from_dict(DESIGN | PLAN))
    experiment.ask()
    experiment.tell({"spent": np.where(late, np.nan, [spent(row) for row in rows])})
    assert study.call("GET", "batches/1/decision/").json()["report"] == experiment.report()
    assert [float(row["price"]) for row in study.sheet(2)] == experiment.ask()["price"].tolist()
    assert study.outcome()["events"] == [1, 2, 1, 1]
    return int(late.sum())


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_twenty_clients_launch_upload_and_close_at_once(site, seed):
    study = Fieldwork(site, **PLAN)
    launch, answers, head_start = partial(study.call, "POST", "launch/"), [], random.Random(seed).randrange(6)

    def upload(at):
        answers.append(study.upload(results(rows[at : at + 20])))

    def close():
        """A close is quicker than an upload, and would otherwise always win."""
        wait_until(lambda: len(answers) >= head_start, every=0.001)
        study.call("POST", "batches/1/close/")

    at_once([launch] * CLIENTS)
    rows = study.sheet(1)
    study.upload(results(rows[:140]))
    uploads = [partial(upload, at) for at in range(140, 280, 10)]  # they overlap
    at_once([*uploads, *[close] * 4, *[launch] * 2])
    late = assert_decided_without_the_late(study, rows)
    assert [sum(answer["counts"][kind] for answer in answers) for kind in ("saved", "late")] == [140, late]
    assert len(site.rows("batch", "status", study)) == 2
    print(f" {late} of 140 late", end="")


def test_an_upload_that_a_close_overtakes_is_late(site):
    study = Fieldwork(site, **PLAN)
    rows = study.launched()
    study.upload(results(rows[:200]))
    with ThreadPoolExecutor() as pool, site.holding("results") as written:
        upload = pool.submit(study.upload, results(rows[200:]))
        written()
        study.call("POST", "batches/1/close/")
    assert upload.result()["counts"]["late"] == assert_decided_without_the_late(study, rows) == 80


def test_twenty_clients_send_the_file_that_finishes_a_study(site):
    study = Fieldwork(site, batches=[40])
    answers = at_once([partial(study.upload, results(study.launched()))] * CLIENTS)
    assert sorted(answer["counts"]["saved"] for answer in answers) == [0] * (CLIENTS - 1) + [40]
    outcome = study.outcome()
    assert (outcome["status"], outcome["events"]) == (("finished", 1), [1, 1, 1, 1])


def test_a_message_that_reaches_several_workers_many_times_has_one_outcome(team):
    expected = Fieldwork(team, **PLAN).play().outcome()
    team.start("second worker")
    with Celery(broker=team.redis.url, set_as_current=False) as sender, ThreadPoolExecutor() as pool:
        playing = pool.submit(Fieldwork(team, **PLAN).play)
        wait_until(lambda: [sender.send_task("blin.work") for _ in range(3)] and playing.done(), every=0.05)
    assert playing.result().outcome() == expected
    team.kill("second worker")


def test_a_worker_that_stalls_past_its_lease_and_then_wakes_adds_nothing(team):
    expected = Fieldwork(team, **PLAN).play().outcome()
    study, stalled = Fieldwork(team, **PLAN), team.processes["worker"].pid
    rows = study.launched()
    with team.holding("sheet") as written:
        study.upload(results(rows))
        written()
        os.killpg(stalled, signal.SIGSTOP)
    try:
        team.start("second worker")
        assert study.state() == ("collecting", 2)
    finally:
        os.killpg(stalled, signal.SIGCONT)
    wait_until(lambda: ("pending",) not in team.rows("batch", "status", study))
    assert study.play().outcome() == expected
    team.kill("second worker")
