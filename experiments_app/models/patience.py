"""Giving up on a statement that waits for another writer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import OperationalError, connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver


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


def _close_if_failed(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    """Django leaves open the cursor of a BEGIN that fails, and any thread's garbage collection may then free it.

    That needs the cursor's connection. If it is waiting for the collecting thread's transaction, every writer stalls.
    """
    try:
        return execute(sql, params, many, context)
    except OperationalError:
        context["cursor"].close()
        raise


@receiver(connection_created)
def _close_failed_cursors(connection: Any, **signal: Any) -> None:
    if connection.vendor == "sqlite" and _close_if_failed not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _close_if_failed)
