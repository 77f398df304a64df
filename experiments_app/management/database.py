"""Brings the database up to date for a command."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from experiments_app.services.backups import back_up
from experiments_app.services.changes import Refusal


def migrate() -> None:
    """Backs up first if an upgrade is due. The lock keeps two commands that start together from both doing it."""
    with explained(), FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if any(app == "experiments_app" for app, _ in executor.loader.applied_migrations):
            (folder := settings.DATA_DIR / "backups").mkdir(exist_ok=True)
            back_up(folder / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.zip")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (Refusal, OSError) as error:
        raise CommandError(error) from error
