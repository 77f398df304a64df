"""What the commands that run a server have in common."""

import ctypes
import platform
import sys

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection
from django.urls import reverse

from experiments_app.services.team.accounts import setup_token

# A page gives up the interpreter at every query and socket call, dozens of times. Beside a thread that is reading an
# upload it then waits this long to get it back, and Python's own 5 ms would add up to many times the page's work.
SWITCH_SECONDS = 0.0002
M_ARENA_MAX = -8  # from glibc's malloc.h


def take_turns_quickly() -> None:
    sys.setswitchinterval(SWITCH_SECONDS)


def share_one_heap() -> None:
    """Call it before any thread starts. With a heap each, every thread keeps what its largest upload needed."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def add_address_arguments(parser: CommandParser) -> None:
    parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 picks a free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on; this machine only by default")


def require_redis() -> None:
    if settings.CELERY_BROKER_URL.startswith("memory:"):
        raise CommandError("Set REDIS_URL, which separate processes need. On one machine, `blin serve` needs nothing.")


def greeting(host: str, port: int, *, shared_log: bool = False) -> str:
    """Where the server is and, on a first start, how to create an account."""
    local = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
    lines = [
        f"BLiN Field is running at {local}/" + (f" for {settings.SITE_URL}/" if settings.SITE_URL else ""),
        f"Its data are in {settings.DATA_DIR if connection.vendor == 'sqlite' else 'PostgreSQL'}",
    ]
    if token := setup_token():
        if shared_log:  # the link never expires
            lines += ["", "Create the first account with: blin add-user EMAIL"]
        else:
            link = (settings.SITE_URL or local) + reverse("setup", args=[token])
            lines += ["", "Open this link to create your account. It works once:", link]
    return "\n".join([*lines, "", "Press Ctrl+C to stop."])
