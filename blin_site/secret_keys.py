"""The installation's secret key, where none was given. It is kept where every process can reach it."""

import secrets
from contextlib import closing
from pathlib import Path

from django.db import connections
from filelock import FileLock


def key_in_folder(folder: Path) -> str:
    """Generated on first use, and readable by its owner alone."""
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def key_in_postgresql(folder: Path) -> str:
    """The key of the first host that asked. Its own connection keeps it out of a transaction that may roll back."""
    with closing(connections.create_connection("default")) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('blin_secret_key'))")
        cursor.execute("CREATE TABLE IF NOT EXISTS blin_secret_key (key text NOT NULL)")
        if not (stored := cursor.execute("SELECT key FROM blin_secret_key").fetchone()):
            cursor.execute("INSERT INTO blin_secret_key VALUES (%s)", stored := [key_in_folder(folder)])
        return str(stored[0])
