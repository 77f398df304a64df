"""Brings the database up to date for a command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection, connections
from django.utils import timezone
from filelock import FileLock

from experiments_app.services.changes import Refusal
from experiments_app.services.keeping import schema
from experiments_app.services.keeping.backups import back_up


def migrate() -> None:
    """Backs up first if an upgrade is due."""
    with explained(), migration_lock():
        if schema.is_current():
            return
        if schema.has_been_used():
            (folder := settings.DATA_DIR / "backups").mkdir(exist_ok=True)
            back_up(folder / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.zip")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def migration_lock() -> Iterator[None]:
    """Keeps two commands from changing the tables at once, on any hosts. It ends with the process that holds it."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
    else:
        with closing(connections.create_connection("default")) as holder, holder.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(hashtext('blin_migrate'))")
            yield


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError) as error:
        raise CommandError(error) from error
    except OperationalError as error:
        raise CommandError(f"The database cannot be used: {error}") from error
