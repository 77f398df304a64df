"""Redis stopped, frozen or emptied, with the product's own timings. In the long run it stays away for minutes."""

import os
import signal
import time
from contextlib import contextmanager

import pytest
from redis import Redis

from tests.faults.fieldwork import Fieldwork
from tests.faults.installation import Installation
from tests.processes import wait_until
from tests.studies import results

PROMISED_SECONDS = 60
# Long enough for a worker to notice; and in the long run, for Celery's pauses between tries to reach their longest.
AWAY_SECONDS = 270 if "BLIN_KILLS" in os.environ else 3


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Installation("team", tmp_path_factory.mktemp("redis"), hurried=False) as running:
        running.kill("beat")  # the workers must not need it
        assert Fieldwork(running, batches=[40]).play().state() == ("finished", 1)  # the worker is listening
        yield running


@contextmanager
def stopped(site):
    site.redis.stop()
    try:
        yield
        time.sleep(AWAY_SECONDS)
    finally:
        site.redis.start()


@contextmanager
def frozen(site):
    site.redis.process.send_signal(signal.SIGSTOP)
    try:
        yield
        time.sleep(AWAY_SECONDS)
    finally:
        site.redis.process.send_signal(signal.SIGCONT)


@contextmanager
def flushed(site):
    """With the message in it, which the worker is kept from taking."""
    site.kill("worker")
    try:
        yield
        with Redis.from_url(site.redis.url) as client:
            wait_until(lambda: client.llen("celery"))
            client.flushall()
    finally:
        site.start("worker")


@contextmanager
def flushed_under_a_worker(site):
    with Redis.from_url(site.redis.url) as client:
        client.flushall()
    yield


@pytest.mark.parametrize("fault", [stopped, frozen, flushed, flushed_under_a_worker])
def test_uploads_succeed_and_work_resumes(site, fault):
    study = Fieldwork(site)
    rows = study.launched()
    with fault(site):
        closing = study.offer(results(rows))
        assert closing.status_code == 201
        assert Fieldwork(site).launched()
    back = time.monotonic()
    assert study.state(PROMISED_SECONDS) == ("collecting", 2)
    print(f"\nupload {closing.elapsed.total_seconds():.2f} s; next sheet {time.monotonic() - back:.1f} s after")
    assert study.play().outcome()["events"] == [1, 2, 2, 2]
    assert site.healthy()
