"""Removes what was deleted from SQLite's files, where secure deletion does not reach."""

from django.db import connection

from .patience import waiting_at_most

# A checkpoint blocks writers while it waits for readers. If it gives up, the next sweep tries again.
PATIENCE_MILLISECONDS = 50


def empty_log() -> None:
    """Call it outside any transaction."""
    if connection.vendor == "sqlite":
        with waiting_at_most(PATIENCE_MILLISECONDS), connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def rebuild() -> None:
    """Also drops the copies that rows leave in a page's unused space when they move. Writers wait meanwhile."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        empty_log()
