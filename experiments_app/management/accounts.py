"""What the commands about one account share."""

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from experiments_app.models import User
from experiments_app.services.team import passwords

from .database import migrate


class AccountCommand(BaseCommand):
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def prepare(self, email: str) -> None:
        try:
            validate_email(email)
        except ValidationError as error:
            raise CommandError(f"{email!r} is not an email address.") from error
        migrate()

    def print_link(self, user: User) -> None:
        self.stderr.write(f"Give this link to {user.email} alone. It sets their password, once, within a day.", str)
        if not settings.SITE_URL:
            self.stderr.write("BLIN_URL is not set: change the link's start if the server is elsewhere.", str)
        self.stdout.write((settings.SITE_URL or "http://127.0.0.1:8000") + passwords.reset_path(user))
