"""Real processes for tests: `blin serve`, PostgreSQL and Redis."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BLIN = [sys.executable, str(ROOT / "manage.py")]
# For `blin shell -c`: prints the cookie of a new session of the owner's.
SIGN_IN = """
from django.test import Client
from experiments_app.models import User
(client := Client()).force_login(User.objects.get(email="owner@example.org"))
print(client.cookies["sessionid"].value)
"""


def require(program, *folders):
    """The program's path. Without it the test skips, except where BLIN_TEST_NO_SKIPS is set."""
    found = shutil.which(program, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not found:
        (pytest.fail if os.environ.get("BLIN_TEST_NO_SKIPS") else pytest.skip)(f"{program} is not installed")
    return found


def wait_until(condition, seconds=60, every=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(every)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def plain_environment():
    """This process's, less the settings that would point a new installation at another one."""
    settings = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "BLIN_URL", "BLIN_SECRET_KEY")
    return {name: value for name, value in os.environ.items() if name not in settings}


class Server:
    """`blin serve`, or another command, on a data folder of its own. Has `url` and, on a first start, `setup_url`."""

    def __init__(self, folder, blin=BLIN, command=("serve", "--port", "0"), **variables):
        self.command = command
        self.blin, self.folder = blin, Path(folder)
        self.folder.mkdir(exist_ok=True)
        self.log = self.folder / "serve.log"
        self.env = plain_environment() | {"BLIN_DATA_DIR": str(self.folder / "data")} | variables

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.blin, *self.command],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(lambda: "Ctrl+C" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        links = re.findall(r"http://\S+", self.log.read_text())
        self.url = links[0].rstrip("/") if links else None
        self.setup_url = next((link for link in links if "/setup/" in link), None)
        return self

    def kill(self):
        """With its children, where the system has process groups."""
        with suppress(AttributeError, ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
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


class Service:
    """A program on a port of its own, which can be stopped and started there again."""

    def __init__(self):
        self.port, self.options = free_port(), {}

    def start(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **self.options
        )
        wait_until(self.answers)
        return self

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *error):
        self.stop()


class Redis(Service):
    def __init__(self):
        super().__init__()
        self.command = [require("redis-server"), "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.url = f"redis://127.0.0.1:{self.port}/0"


class PostgreSQL(Service):
    """A new cluster. As root, the folder must be one that the user `postgres` can reach."""

    def __init__(self, folder):
        super().__init__()
        self.programs = Path(require("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
        self.options["cwd"] = folder
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "postgres")
            self.options["user"] = "postgres"
        initialise = [self.programs / "initdb", "-D", "data", "-U", "blin", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initialise, check=True, capture_output=True, **self.options)
        self.command = [self.programs / "postgres", "-D", "data", "-p", str(self.port), "-k", folder, "-F"]
        self.url = f"postgres://blin@127.0.0.1:{self.port}/postgres"

    def answers(self):
        ready = [self.programs / "pg_isready", "-h", "127.0.0.1", "-p", str(self.port)]
        return super().answers() and subprocess.run(ready, capture_output=True).returncode == 0

    def stop(self, mode="immediate"):
        """An immediate stop is a crash: the next start has to recover from the log."""
        subprocess.run(
            [self.programs / "pg_ctl", "stop", "-D", "data", "-m", mode], capture_output=True, **self.options
        )
        self.process.wait()


@contextmanager
def redis():
    with Redis() as running:
        yield running.url


@contextmanager
def postgresql():
    with tempfile.TemporaryDirectory() as folder, PostgreSQL(folder) as running:
        yield running.url
