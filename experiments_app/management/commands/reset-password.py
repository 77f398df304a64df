"""`blin reset-password`: a way back in where there is no mail server."""

from typing import Any

from django.core.management import CommandError

from experiments_app.management.accounts import AccountCommand
from experiments_app.models import User
from experiments_app.services.accounts import address


class Command(AccountCommand):
    help = "Prints a link at which an account's password can be set, once."

    def handle(self, *, email: str, **options: Any) -> None:
        self.prepare(email)
        if not (user := User.objects.filter(email=address(email)).first()):
            raise CommandError(f"{email} has no account. Create one with `blin add-user`.")
        self.print_link(user)
