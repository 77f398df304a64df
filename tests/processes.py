"""Real processes for tests: `blin serve`, PostgreSQL and Redis."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BLIN = [sys.executable, str(ROOT / "manage.py")]


def require(program, *folders):
    """The program's path. Without it the test skips, except where BLIN_TEST_NO_SKIPS is set."""
    found = shutil.which(program, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("BLIN_TEST_NO_SKIPS") else pytest.skip)(f"{program} is not installed")
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`blin serve` on a data folder of its own. Has `url` and, on a first start, `setup_url`."""

    def __init__(self, folder, blin=BLIN, **variables):
        self.blin, self.folder = blin, Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.log = self.folder / "serve.log"
        inherited = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.env = inherited | {"BLIN_DATA_DIR": str(self.folder / "data")} | variables

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.blin, "serve", "--port", "0"], env=self.env, cwd=self.folder, stdout=log, stderr=log
            )
        wait_until(lambda: "Ctrl+C" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        links = re.findall(r"http://\S+", self.log.read_text())
        self.url = links[0].rstrip("/")
        self.setup_url = next((link for link in links if "/setup/" in link), None)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, *arguments):
        done = subprocess.run([*self.blin, *arguments], env=self.env, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @cached_property
    def token(self):
        return self.run("token", "owner@example.org").strip()

    __enter__ = start

    def __exit__(self, *error):
        self.kill()


@contextmanager
def _listening(command, port, **options):
    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        wait_until(answers)
        yield
    finally:
        process.terminate()
        process.wait()


@contextmanager
def redis():
    port = free_port()
    with _listening([require("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""], port):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def postgresql():
    programs = Path(require("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder}
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            options["user"] = "postgres"
        initialise = [programs / "initdb", "-D", "data", "-U", "blin", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initialise, check=True, capture_output=True, **options)
        with _listening([programs / "postgres", "-D", "data", "-p", str(port), "-k", folder, "-F"], port, **options):
            ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", str(port)]
            wait_until(lambda: subprocess.run(ready, capture_output=True).returncode == 0)
            yield f"postgres://blin@127.0.0.1:{port}/postgres"
