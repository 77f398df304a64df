"""A whole installation of real processes, in either mode, with ways to watch it and to break it."""

import os
import re
import signal
import sqlite3
import tempfile
import threading
from collections import namedtuple
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psycopg
import requests

from tests.faults.launcher import launch
from tests.processes import SIGN_IN, PostgreSQL, Redis, plain_environment, wait_until

MODES = ["one machine", "team"]
COMMANDS = {
    "serve": ["serve", "--port", "0"],
    "web": ["web", "--port", "0"],
    "worker": ["worker", "--concurrency", "1"],
    "second worker": ["worker"],
    "beat": ["beat"],
}
CSRF_SECRET = "a" * 32
PATIENCE = 180  # seconds, for what takes one or two on an idle machine

Mark = namedtuple("Mark", "group pid stretch kind at")


class Installation:
    """Hurried, it has a lease of 1 second and sweeps four times a second, so that tests need not wait."""

    def __init__(self, mode, folder, *, hurried=True, disk=None, temporary=None):
        self.mode, self.folder, self.hurried, self.disk = mode, folder, hurried, disk
        self.team = mode == "team"
        self.data = (folder if self.team else disk or folder) / "data"
        self.env = plain_environment() | {"BLIN_DATA_DIR": str(self.data), "TMPDIR": str(temporary or folder)}
        self.processes, self.marks, self.up = {}, [], threading.Event()

    def __enter__(self):
        with ExitStack() as stack:
            (self.folder / "trace").touch()
            self._trace = stack.enter_context((self.folder / "trace").open())
            if self.team:
                cluster = self.disk or stack.enter_context(tempfile.TemporaryDirectory())
                self.postgresql, self.redis = stack.enter_context(PostgreSQL(cluster)), stack.enter_context(Redis())
                self.env |= {"DATABASE_URL": self.postgresql.url, "REDIS_URL": self.redis.url}
            stack.callback(lambda: [self.kill(name) for name in list(self.processes)])
            for name in ["web", "worker", "beat"] if self.team else ["serve"]:
                self.start(name)
            self.token = self.run("token", "owner@example.org")
            self.cookies = {"sessionid": self.run("shell", "-c", SIGN_IN), "csrftoken": CSRF_SECRET}
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def start(self, name):
        log = self.folder / f"{name}.log"
        self.processes[name] = process = launch(COMMANDS[name], self.folder, log, self.env, self.hurried)
        wait_until(lambda: "Ctrl+C" in log.read_text() or not process.is_alive(), PATIENCE)
        assert process.is_alive(), log.read_text()
        if name in ("serve", "web"):
            self.url = re.search(r"http://[\d.:]+", log.read_text())[0]
            self.up.set()

    def kill(self, name):
        """`kill -9` of the process and its children."""
        if name in ("serve", "web"):
            self.up.clear()
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()

    @contextmanager
    def without_postgresql(self, mode):
        self.postgresql.stop(mode)
        try:
            yield
        finally:
            self.postgresql.start()

    def run(self, *arguments):
        """The last word that the command prints."""
        log = self.folder / "command.log"
        process = launch(arguments, self.folder, log, self.env, self.hurried)
        process.join()
        assert process.exitcode == 0, log.read_text()
        return log.read_text().split()[-1]

    def page(self, path, method="GET", **options):
        """A request from the owner's browser."""
        headers = {"X-CSRFToken": CSRF_SECRET}
        return requests.request(
            method, self.url + path, cookies=self.cookies, headers=headers, timeout=PATIENCE, **options
        )

    def healthy(self):
        alive = all(process.is_alive() for process in self.processes.values())
        return alive and requests.get(f"{self.url}/healthz", timeout=PATIENCE).status_code == 200

    def rows(self, table, columns, study=None):
        """A study's rows, straight from the database: also those that the product hides."""
        database = psycopg.connect(self.postgresql.url) if self.team else sqlite3.connect(self.data / "blin.sqlite3")
        where = f"WHERE study_id = '{study.id.replace('-', '')}'" if study else ""
        with closing(database):
            query = f"SELECT {columns} FROM experiments_app_{table} {where} ORDER BY id"
            return database.execute(query).fetchall()

    def trace(self):
        """Every mark that the probes have made."""
        for line in self._trace.readlines():
            group, pid, stretch, kind, at = line.split()
            self.marks.append(Mark(int(group), int(pid), stretch, kind, float(at)))
        return self.marks

    @contextmanager
    def holding(self, stretch):
        """Keeps that stretch of code from ending. Yields a function that waits until a process has got there."""
        flag, seen = Path(self.folder, f"hold {stretch}"), len(self.trace())
        flag.touch()
        try:
            yield lambda: wait_until(lambda: any(mark.kind == "held" for mark in self.trace()[seen:]), PATIENCE)
        finally:
            flag.unlink()
