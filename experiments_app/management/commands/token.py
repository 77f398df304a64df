"""`blin token`: an API token."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from experiments_app.management.database import migrate
from experiments_app.services.accounts import issue_token


class Command(BaseCommand):
    help = "Prints an API token valid for a year, creating the account if needed."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        try:
            validate_email(email)
        except ValidationError as error:
            raise CommandError(f"{email!r} is not an email address.") from error
        migrate()
        self.stdout.write(issue_token(email=email))
