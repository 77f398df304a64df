"""Attempts, leases, failures and turns."""

import errno
import threading
from queue import Queue
from unittest.mock import Mock

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from experiments_app.engine import narrowing
from experiments_app.models import Assignment, Batch, Job
from experiments_app.reads import histories, queries
from experiments_app.services.running import decisions
from experiments_app.services.work import jobs, worker
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, upload


@pytest.fixture
def closed(owner):
    study = launched(owner)
    upload(study, owner, results(sheet_rows(study)))
    return study


def lapse_leases():
    Job.objects.update(free_at=timezone.now())


def test_an_attempt_that_lost_its_lease_commits_nothing(closed):
    slow = jobs.claim()
    assert jobs.claim() is None
    lapse_leases()
    worker.run_owed_jobs()
    sheet = sheet_rows(closed, 2)
    decisions.decide(slow, **slow.arguments)
    assert sheet_rows(closed, 2) == sheet
    assert (closed.decisions.count(), Batch.objects.count(), Assignment.objects.count()) == (2, 2, 80)


def test_an_engine_fault_fails_one_study_until_it_is_retried(closed, owner, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(narrowing, "appraise", lambda *_: 1 / 0)
        worker.run_owed_jobs()
    assert (fresh(closed).status, queries.failed_job(closed).error) == ("failed", "ZeroDivisionError: division by zero")
    assert play_batch(launched(owner), owner).current_batch == 2
    jobs.retry(study=closed, user=owner)
    worker.run_owed_jobs()
    assert (fresh(closed).status, fresh(closed).current_batch, queries.failed_job(closed)) == ("collecting", 2, None)


def test_a_job_that_keeps_killing_its_worker_is_tried_ever_more_slowly_and_then_given_up(closed):
    leases = []
    while jobs.claim():
        leases.append(round((Job.objects.get().free_at - timezone.now()).total_seconds(), -1))
        lapse_leases()
    assert leases == [10] * 10 + [20, 40, 80, 160, 320, 640, 1280, 2560]
    assert fresh(closed).status == "failed"


@pytest.mark.parametrize("error", [OperationalError("connection lost"), OSError(errno.ENOSPC, "No space left")])
def test_an_outage_uses_up_no_attempts(closed, monkeypatch, error):
    with monkeypatch.context() as patch:
        patch.setattr(histories, "history", Mock(side_effect=error))
        for _ in range(30):
            with pytest.raises(type(error)):
                worker.run_owed_jobs()
            assert Job.objects.get().free_at <= timezone.now() + jobs.LEASE
            lapse_leases()
    worker.run_owed_jobs()
    assert (fresh(closed).status, fresh(closed).current_batch) == ("collecting", 2)


def test_waking_the_worker_does_not_wait_for_the_broker(monkeypatch):
    returned, sent = threading.Event(), Queue()
    monkeypatch.setattr(jobs, "send", lambda task: sent.put((task, returned.wait(30))))
    jobs.wake()
    returned.set()
    assert sent.get(timeout=60) == ("blin.work", True)


def test_a_faulty_statement_is_not_taken_for_an_outage(closed, monkeypatch):
    monkeypatch.setattr(histories, "history", transaction.atomic(lambda *_: connection.cursor().execute("SELECT no")))
    worker.run_owed_jobs()
    assert fresh(closed).status == "failed"


def test_rehearsals_take_turns_by_owner_however_many_members_a_study_has(owner, outsider, django_user_model):
    first, second, others = draft(owner), draft(owner), draft(outsider)
    for study in (first, second):
        study.memberships.create(user=django_user_model.objects.create(email=f"{study.pk}@example.org"), role="owner")
        study.memberships.create(user=outsider, role="viewer")
    for study in (first, second, others):
        jobs.queue_many(study, Job.Kind.REHEARSE, [{}] * 4)
    turns = [jobs.claim().study for _ in range(8)]
    assert [turns.count(study) for study in (first, second, others)] == [2, 2, 4]
