"""For work that can be left undone, and so should not wait long for another writer."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection


@contextmanager
def waiting_at_most(milliseconds: int) -> Iterator[None]:
    """A statement in the block that waits longer for a lock raises OperationalError. Use it outside any transaction."""
    sqlite = connection.vendor == "sqlite"
    show, change = ("PRAGMA busy_timeout",) * 2 if sqlite else ("SHOW lock_timeout", "SET lock_timeout")
    with connection.cursor() as cursor:
        (usual,) = cursor.execute(show).fetchone()
        cursor.execute(f"{change} = {milliseconds}")
        try:
            yield
        finally:
            cursor.execute(f"{change} = '{usual}'")
