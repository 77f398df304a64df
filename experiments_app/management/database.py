"""Brings the database up to date for a command."""

from django.conf import settings
from django.core.management import call_command
from filelock import FileLock


def migrate() -> None:
    """The lock keeps two commands that start together from both creating the tables."""
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
