"""`blin restore`: brings a backup back, on either database."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from experiments_app.management.database import explained, migration_lock
from experiments_app.models import Study
from experiments_app.services.keeping.backups import restore


class Command(BaseCommand):
    help = "Restores a backup into an empty data folder or database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        with explained(), migration_lock():
            restore(file)
        self.stdout.write(f"Restored. Studies: {Study.objects.count():,}.")
