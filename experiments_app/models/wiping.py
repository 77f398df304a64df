"""Removes what was deleted from SQLite's files, where secure deletion does not reach."""

from django.db import connection

# A checkpoint blocks writers while it waits for readers. If it gives up, the next sweep tries again.
PATIENCE_MILLISECONDS = 50


def empty_log() -> None:
    """Call it outside any transaction."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_MILLISECONDS}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {usual}")


def rebuild() -> None:
    """Also drops the copies that rows leave in a page's unused space when they move. Writers wait meanwhile."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        empty_log()
