"""`blin verify`: checks a replication bundle, without a database."""

from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

OTHER_VERSIONS = 3  # the exit status when a difference may only be due to them


class Command(BaseCommand):
    help = "Recomputes every decision and sheet of a replication bundle, and names the first difference."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("bundle", type=Path)

    def handle(self, *, bundle: Path, **options: Any) -> None:
        from experiments_app.bundle.record import BadBundle
        from experiments_app.bundle.verification import verify  # loads SciPy, which most commands do without

        try:
            with bundle.open("rb") as file:
                verdict = verify(file)
        except (OSError, BadBundle) as error:
            raise CommandError(error) from error
        if verdict.other_versions:
            raise CommandError(f"{verdict.difference}\n{verdict.other_versions}", returncode=OTHER_VERSIONS)
        if verdict.difference:
            raise CommandError(verdict.difference)
        documents = verdict.record.documents
        self.stdout.write(f"Verified: {len(documents.decisions)} decisions and {len(documents.sheets)} sheets.")
        self.stdout.write(f"The design at launch has the hash {documents.protocols[0].digest}.")
