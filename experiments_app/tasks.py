"""The Celery tasks, beat's scheduler, and the sweep that runs beside every worker."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import beat, signals
from celery.worker import WorkController
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import OperationalError, close_old_connections, connection

from blin_site.celery import app, send
from experiments_app.services.changes import Refusal
from experiments_app.services.keeping import schema
from experiments_app.services.work import jobs, worker

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 3


@app.task(name=jobs.WAKE_TASK)
def work() -> None:
    worker.run_owed_jobs()


@app.task(name="blin.tidy")
def tidy() -> None:
    SessionStore.clear_expired()


class Scheduler(beat.Scheduler):
    """Keeps no file and no connection, so any number can run, and each outlives the broker."""

    producer = None

    def apply_entry(self, entry: beat.ScheduleEntry, producer: None = None) -> None:
        try:
            send(entry.task)
        except Exception as error:  # whatever the broker's trouble, the next turn tries again
            logger.warning("Could not send %s: %s", entry.task, error)
        else:
            _show_life("beat")


def start_worker() -> None:
    """Runs a Celery worker and its sweep in threads, which end with the process."""
    controller = WorkController(
        app=app, pool_cls="solo", concurrency=1, without_heartbeat=True, without_mingle=True, without_gossip=True
    )
    working = threading.Thread(target=controller.start, name="worker", daemon=True)
    working.start()
    tidy()
    _start_sweeping(working.is_alive)


@signals.celeryd_init.connect
def _wait_for_tables(**details: Any) -> None:
    """Workers leave upgrading to the web server, so that its backup is always in one place."""
    waiting_for = None
    while reason := _why_not_ready():
        if reason != waiting_for:
            logger.warning("Waiting: %s", waiting_for := reason)
        time.sleep(1)


def _why_not_ready() -> str | None:
    try:
        return None if schema.is_current() else "the database needs `blin web` or `blin migrate` to set it up."
    except OperationalError as error:
        return str(error)
    except Refusal as error:
        sys.exit(str(error))
    finally:
        connection.close()


@signals.worker_ready.connect
def _sweep_beside_the_pool(**details: Any) -> None:
    _start_sweeping(threading.main_thread().is_alive)


def _start_sweeping(alive: Callable[[], bool]) -> None:
    """In a thread, because as a task the sweep would wait behind long jobs, and stop with the broker."""

    def repeat() -> None:
        time.sleep(SWEEP_SECONDS)
        while alive():
            _sweep()
            time.sleep(SWEEP_SECONDS)

    _sweep()
    threading.Thread(target=repeat, name="sweep", daemon=True).start()


def _sweep() -> None:
    try:
        close_old_connections()
        worker.sweep()
    except Exception:  # the next sweep may find the database back
        logger.exception("The sweep failed")
    else:
        _show_life("worker")


def _show_life(name: str) -> None:
    """A container's health check reads this file's age. `/healthz` cannot tell it which worker is the live one."""
    with suppress(OSError):
        (settings.DATA_DIR / f"{name}.alive").touch()
