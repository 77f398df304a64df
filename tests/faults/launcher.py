"""Runs a `blin` command with probes in it, so that the product needs no hooks for its tests.

Each probed stretch of code notes its start and end in the file `trace`. While a file `hold STRETCH` exists, the stretch
waits before it ends; and while `engine raises` exists, the engine raises for studies with the name in that file.
"""

import multiprocessing
import os
import sys
import tempfile
import time
from datetime import timedelta
from functools import wraps
from itertools import islice
from pathlib import Path

# Processes are forked from one that has loaded the libraries, which saves seconds on each of hundreds of starts.
PRELOADED = """
    pytest experiments_app.engine.narrowing experiments_app.engine.review experiments_app.tabular
    experiments_app.charts django.core.management django.core.wsgi django.db.migrations.executor django.shortcuts
    celery.bin.celery celery.apps.worker celery.worker.consumer kombu.transport.redis psycopg waitress yaml jsonschema
"""


def launch(arguments, folder, log, variables, hurried):
    """The process leads a group of its own, so that it can be killed with its children."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED.split())
    log.write_text("")
    process = context.Process(target=_run, args=(arguments, folder, log, variables, hurried))
    process.start()
    return process


def _run(arguments, folder, log, variables, hurried):
    import django

    from blin_site import cli

    os.setsid()
    os.chdir(folder)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ.clear()
    os.environ.update(variables, DJANGO_SETTINGS_MODULE="blin_site.settings")
    tempfile.tempdir = None
    django.setup()
    _probe()
    if hurried:
        _hurry()
    sys.argv = ["blin", *arguments]
    cli.main()


def _hurry():
    from experiments_app import tasks
    from experiments_app.services.work import jobs

    jobs.LEASE, tasks.SWEEP_SECONDS = timedelta(seconds=1), 0.25


def _probe():
    from experiments_app.downloads import responses
    from experiments_app.engine import narrowing
    from experiments_app.models import Job
    from experiments_app.services.intake import results, uploads
    from experiments_app.services.running import sheets
    from experiments_app.services.work import worker

    uploads.upload_results = _traced("upload", uploads.upload_results)
    results.write = _traced("results", results.write)
    worker.RUNNERS[Job.Kind.DECIDE] = _traced("decision", worker.RUNNERS[Job.Kind.DECIDE])
    narrowing.decide = _traced("engine", _raising(narrowing.decide))
    sheets.write_rows = _traced("sheet", sheets.write_rows)
    responses.csv_lines = _troubled(responses.csv_lines)


def _note(stretch, mark):
    with Path("trace").open("a") as trace:
        trace.write(f"{os.getpgrp()} {os.getpid()} {stretch} {mark} {time.monotonic()}\n")


def _hold(stretch):
    if (flag := Path(f"hold {stretch}")).exists():
        _note(stretch, "held")
        while flag.exists():
            time.sleep(0.01)


def _traced(stretch, function):
    @wraps(function)
    def traced(*arguments, **options):
        _note(stretch, "start")
        try:
            result = function(*arguments, **options)
            _hold(stretch)
            return result
        finally:
            _note(stretch, "end")

    return traced


def _troubled(csv_lines):
    from django.db import OperationalError

    def held(*arguments):
        lines = csv_lines(*arguments)
        yield next(lines)
        _hold("download")
        yield from islice(lines, 8)
        if Path("download fails").exists():
            raise OperationalError("a fault put here by a test")
        yield from lines

    return held


def _raising(decide):
    def raising(design, *arguments):
        if (flag := Path("engine raises")).exists() and flag.read_text() == design.name:
            raise FloatingPointError("a fault put here by a test")
        return decide(design, *arguments)

    return raising
