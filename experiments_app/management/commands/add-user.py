"""`blin add-user`: an account that needs no invitation, such as a server's first."""

from typing import Any

from django.core.management import CommandError, CommandParser

from experiments_app.management.accounts import AccountCommand
from experiments_app.management.database import explained
from experiments_app.services.team import accounts


class Command(AccountCommand):
    help = "Creates an account, and prints a link at which to choose its password."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--reclaim", action="store_true", help="take the address from an account that never confirmed it"
        )

    def handle(self, *, email: str, reclaim: bool, **options: Any) -> None:
        self.prepare(email)
        user = accounts.account(email)
        if user.has_usable_password():
            if not reclaim:
                otherwise = "" if user.email_proved else " If someone else typed this address, add --reclaim."
                raise CommandError(f"{email} has an account. Use `blin reset-password` to get back in.{otherwise}")
            with explained():
                user = accounts.reclaim_address(user)
        self.print_link(user)
