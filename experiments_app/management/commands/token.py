"""`blin token`: an API token."""

from typing import Any

from experiments_app.management.accounts import AccountCommand
from experiments_app.services.team.accounts import issue_token


class Command(AccountCommand):
    help = "Prints an API token valid for a year, creating the account if needed."

    def handle(self, *, email: str, **options: Any) -> None:
        self.prepare(email)
        self.stdout.write(issue_token(email=email))
