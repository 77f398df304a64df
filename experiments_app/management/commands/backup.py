"""`blin backup`: a consistent copy of everything, taken while the server runs."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from experiments_app.management.database import explained
from experiments_app.services.keeping.backups import back_up


class Command(BaseCommand):
    help = "Writes a copy of every study and account, and prints its path."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=Path, default=Path(), help="a new file, or a folder to put it in")

    def handle(self, *, file: Path, **options: Any) -> None:
        if file.is_dir():
            file /= f"blin-backup-{timezone.now():%Y%m%d-%H%M%S}.zip"
        with explained():
            back_up(file)
        self.stdout.write(str(file.resolve()))
