"""`blin reset-password`: a way back in where there is no mail server."""

from typing import Any

from django.core.management import CommandError, CommandParser

from experiments_app.management.accounts import AccountCommand
from experiments_app.management.database import explained
from experiments_app.models import User
from experiments_app.services.team import accounts


class Command(AccountCommand):
    help = "Prints a link at which an account's password can be set, once."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--restore", action="store_true", help="also give it the studies of the account that last had its address"
        )

    def handle(self, *, email: str, restore: bool, **options: Any) -> None:
        self.prepare(email)
        if not (user := User.objects.filter(email=accounts.address(email)).first()):
            raise CommandError(f"{email} has no account. Create one with `blin add-user`.")
        if restore:
            with explained():
                self.stderr.write(f"Studies given back to {user.email}: {accounts.restore_studies(user)}.", str)
        elif (parked := accounts.parked_account(email)) and parked.memberships.exists():
            note = f"An earlier account with this address is now {parked.email}, and still has its studies."
            self.stderr.write(f"{note} If it is the same person's, add --restore.", str)
        self.print_link(user)
