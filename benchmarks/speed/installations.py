"""The product running on one machine or as a team's server, with accounts to use it by."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg

from tests.deployment.hosts import Host
from tests.processes import ROOT, PostgreSQL, Redis, Server

from . import memory
from .measures import Measure
from .visitors import Visitor

BLIN = [sys.executable, "-m", "benchmarks.speed.launcher"]
DATABASES = SQLITE, POSTGRESQL = "SQLite", "PostgreSQL"
SIGN_IN = """
import json
from django.test import Client
from experiments_app.services.team.accounts import account, issue_token

for number in range({count}):
    email, browser = f"member{{number}}@example.org", Client()
    browser.force_login(account(email))
    print(json.dumps([browser.cookies["sessionid"].value, issue_token(email=email)]))
"""


def command(place: Server, *arguments: object, **variables: str) -> Measure:
    """Runs `blin` with the settings of `place`."""
    start, words = time.perf_counter(), [*BLIN, *map(str, arguments)]
    done = subprocess.run(words, env=place.env | variables, cwd=place.folder, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(done.stderr.decode()[-300:])
    return Measure(seconds, peaks={"command": float(done.stderr.split()[-1])})


def bare_place(folder: Path, **variables: str) -> Server:
    """Not yet started."""
    return Server(folder, BLIN, PYTHONPATH=str(ROOT), **variables)


@dataclass
class Installation:
    web: Server
    workers: list[Host] = field(default_factory=list)

    @property
    def database_url(self) -> str | None:
        return self.web.env.get("DATABASE_URL")

    def processes(self) -> dict[str, list[int]]:
        if not self.database_url:
            return {"serve": [self.web.process.pid]}
        workers = [pid for worker in self.workers for pid in memory.family(worker.process.pid)]
        return {"web": memory.family(self.web.process.pid), "worker": workers}

    def sign_in(self, count: int) -> list[Visitor]:
        printed = self.web.run("shell", "--no-imports", "-c", SIGN_IN.format(count=count))
        return [Visitor(self.web.url, *json.loads(line)) for line in printed.splitlines()]

    def connect(self) -> Any:
        """To the product's own database. SQLite's file keeps its journal mode, so both have the same durability."""
        if self.database_url:
            return psycopg.connect(self.database_url)
        return sqlite3.connect(Path(self.web.env["BLIN_DATA_DIR"]) / "blin.sqlite3", timeout=30)

    def empty_database(self) -> dict[str, str]:
        """The settings of a place to restore into."""
        variables = {"BLIN_DATA_DIR": str(self.web.folder / "restored")}
        if self.database_url:
            with psycopg.connect(self.database_url, autocommit=True) as connection:
                connection.execute("CREATE DATABASE restored")
            variables["DATABASE_URL"] = f"{self.database_url.rpartition('/')[0]}/restored"
        return variables

    @contextmanager
    def worker(self, *options: str) -> Iterator[None]:
        shared = {name: self.web.env[name] for name in ("DATABASE_URL", "REDIS_URL")}
        with Host(self.web.folder / f"worker{len(self.workers)}", [*BLIN, "worker", *options], **shared) as host:
            host.shows_life("worker")
            self.workers.append(host)
            yield
            self.workers.remove(host)


@contextmanager
def installed(database: str, *worker_options: str) -> Iterator[Installation]:
    """New and empty, with the default settings."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="blin-speed-")))
        if database == SQLITE:
            yield Installation(stack.enter_context(bare_place(folder)))
            return
        postgresql = PostgreSQL(stack.enter_context(tempfile.TemporaryDirectory(prefix="blin-speed-")))
        postgresql.command.remove("-F")  # tests do without fsync, and a real server does not
        shared = {"DATABASE_URL": stack.enter_context(postgresql).url, "REDIS_URL": stack.enter_context(Redis()).url}
        web = Server(folder, BLIN, ("web", "--port", "0"), PYTHONPATH=str(ROOT), **shared)
        installation = Installation(stack.enter_context(web))
        stack.enter_context(installation.worker(*worker_options))
        yield installation
