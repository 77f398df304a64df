"""Rate limits. The counts are in the database, so that every web process shares them and none depends on Redis."""

import math
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F
from django.utils import timezone
from django.utils.crypto import salted_hmac

from experiments_app.models import Tally


class TooMany(Exception):
    def __init__(self, limit: "Limit", seconds: int) -> None:
        minutes = math.ceil(seconds / 60)
        wait = "a minute" if minutes == 1 else f"{minutes} minutes"
        super().__init__(f"That is more than {limit.most:,} {limit.what}. Nothing was changed. Try again in {wait}.")
        self.seconds = seconds


@dataclass(frozen=True)
class Limit:
    """At most so many in a period, which begins with the first."""

    most: int
    period: timedelta
    what: str

    def spend(self, *who: object) -> None:
        """Counts one, or raises TooMany. A refusal is not counted, so that it never lengthens the wait."""
        now, key = timezone.now(), self._key(who)
        tally = Tally.objects.filter(pk=key)
        with_room = tally.filter(until__gt=now, count__lt=self.most)
        if with_room.update(count=F("count") + 1):
            return
        Tally.objects.filter(until__lte=now).delete()
        Tally.objects.bulk_create([Tally(key=key, until=now + self.period)], ignore_conflicts=True)
        if not with_room.update(count=F("count") + 1):
            until = tally.values_list("until", flat=True).first() or now
            raise TooMany(self, max(1, math.ceil((until - now).total_seconds())))

    def refund(self, *who: object) -> None:
        Tally.objects.filter(pk=self._key(who), count__gt=0).update(count=F("count") - 1)

    def _key(self, who: tuple[object, ...]) -> str:
        return salted_hmac(self.what, repr(who), algorithm="sha256").hexdigest()


MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)

# One place can use only a tenth of an account's allowance, so it cannot lock the account out of other places.
WRONG_PASSWORDS = Limit(10, 5 * MINUTE, "wrong passwords in 5 minutes")
WRONG_FOR_ACCOUNT = Limit(100, 5 * MINUTE, "wrong passwords for one account in 5 minutes")
WRONG_FROM_NETWORK = Limit(300, 5 * MINUTE, "wrong passwords from one network in 5 minutes")
LETTERS_TO_ADDRESS = Limit(5, HOUR, "emails to one address in an hour")
RESETS_FROM_NETWORK = Limit(100, HOUR, "password resets from one network in an hour")
INVITATIONS = Limit(300, HOUR, "invitations in an hour")
JOINS_FROM_NETWORK = Limit(600, HOUR, "attempts to join from one network in an hour")
TOKENS = Limit(60, HOUR, "new tokens in an hour")
UPLOADS = Limit(1200, MINUTE, "uploads in a minute")  # a script that simulates studies sends several a second
