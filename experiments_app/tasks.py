"""The Celery task, and the worker that runs it beside the web server."""

import logging
import threading
import time

from celery.worker import WorkController
from django.db import close_old_connections

from blin_site.celery import app
from experiments_app.services import jobs, worker

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 3


@app.task(name=jobs.WAKE_TASK)
def work() -> None:
    worker.run_owed_jobs()


def start_worker() -> None:
    """Runs a Celery worker and its sweep in threads, which end with the process."""
    controller = WorkController(
        app=app, pool_cls="solo", concurrency=1, without_heartbeat=True, without_mingle=True, without_gossip=True
    )
    working = threading.Thread(target=controller.start, name="worker", daemon=True)
    working.start()
    worker.sweep()
    threading.Thread(target=_sweep_while_alive, args=[working], name="sweep", daemon=True).start()


def _sweep_while_alive(working: threading.Thread) -> None:
    while working.is_alive():
        time.sleep(SWEEP_SECONDS)
        try:
            close_old_connections()
            worker.sweep()
        except Exception:  # the next sweep may find the database back
            logger.exception("The sweep failed")
