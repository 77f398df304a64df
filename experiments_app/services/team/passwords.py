"""The signed, one-use links that set a password or confirm an address."""

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse

from experiments_app.models import User
from experiments_app.services.changes import Refusal

from . import accounts, mail, tokens

SPENT = "This link has been used, or is more than a day old."


class Signer(PasswordResetTokenGenerator):
    """A link works for its own purpose only, and until one of the account's named fields changes."""

    def __init__(self, purpose: str, *fields: str) -> None:
        super().__init__()
        self.key_salt, self.fields = purpose, fields

    def _make_hash_value(self, user: User, timestamp: int) -> str:
        return repr([user.pk, timestamp, *(getattr(user, field) for field in self.fields)])


RESET = Signer("reset", "email", "password")
# Not tied to the password, or the holder of someone else's address could keep it by changing that.
RECLAIM = Signer("reclaim", "email", "email_proved")
CONFIRM = Signer("confirm", "email", "email_proved")


def reset_path(user: User, signer: Signer = RESET) -> str:
    return reverse("password-choose", args=[user.pk, signer.make_token(user)])


def mail_reset(*, email: str) -> None:
    """Every address gets a letter, so neither the time taken nor a failure tells whether it has an account."""
    site = settings.SITE_URL
    if not (user := User.objects.filter(email=accounts.address(email)).first()):
        mail.send(email, "no_account", site=site)
    elif user.email_proved:
        mail.send(user.email, "reset", site=site, link=site + reset_path(user))
    else:
        mail.send(user.email, "reclaim", site=site, link=site + reset_path(user, RECLAIM))


def mail_confirmation(user: User) -> None:
    path = reverse("address-confirm", args=[CONFIRM.make_token(user)])
    mail.send(user.email, "confirm", site=settings.SITE_URL, link=settings.SITE_URL + path)


def confirm_address(*, user: User, token: str) -> None:
    if not CONFIRM.check_token(user, token):
        raise Refusal(f"This link is not for {user.email}, or has been used, or is more than a day old.", "token")
    accounts.prove_address(user)


def signer_of(user: User | None, token: str) -> Signer | None:
    return next((signer for signer in (RESET, RECLAIM) if signer.check_token(user, token)), None)


def set_password(*, user_id: int, token: str, password: str) -> User:
    """Ends the account's sessions. If it had a password, someone else may have known it, so its tokens go too."""
    hashed = make_password(password)
    with transaction.atomic():
        user = User.objects.select_for_update().filter(pk=user_id).first()
        if not user or not (signer := signer_of(user, token)):
            raise Refusal(SPENT, "token")
        if signer is RECLAIM:
            user = accounts.reclaim_address(user)
        if user.has_usable_password():
            tokens.revoke_all(user)
        user.password = hashed
        user.save(update_fields=["password"])
    return user
