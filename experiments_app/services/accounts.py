"""Creating accounts, and proving whose an address is."""

import secrets

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from experiments_app.models import User

from . import tokens
from .changes import Refusal


def setup_token() -> str | None:
    """The secret in the link that creates the owner's account, or None once anybody can sign in."""
    if User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists():
        return None
    return salted_hmac("setup", "owner", algorithm="sha256").hexdigest()[:32]


def setup_is_open(token: str) -> bool:
    expected = setup_token()
    return expected is not None and constant_time_compare(token, expected)


def create_owner(*, token: str, email: str, password: str) -> User:
    hashed = make_password(password)
    with transaction.atomic():
        if not setup_is_open(token):
            raise Refusal("This link has been used. Sign in instead.", "token")
        user = account(email)
        user.password = hashed
        user.save()
    return user


def address(email: str) -> str:
    """As it is stored."""
    return email.strip().lower()


def account(email: str) -> User:
    """For someone who is trusted to name the address. A new account has no password."""
    return User.objects.get_or_create(email=address(email), defaults={"password": make_password(None)})[0]


def issue_token(*, email: str) -> str:
    """A token for a year, for the operator who names the account."""
    return tokens.create_token(user=account(email), name="blin token")


def prove_address(user: User) -> None:
    """For when the person signed in to the account has also shown that they read its mail."""
    User.objects.filter(pk=user.pk, email=user.email).update(email_proved=True)


def reclaim_address(holder: User) -> User:
    """Gives an address that was never proved to a new, empty account.

    Whoever typed it and whoever reads its mail may be two people, and neither should get the other's studies. The
    first account keeps its password and its studies, under an address that no mail can reach.
    """
    parked = f"{holder.email[:230]}.{secrets.token_hex(3)}.invalid"
    with transaction.atomic():
        if not User.objects.filter(pk=holder.pk, email=holder.email, email_proved=False).update(email=parked):
            raise Refusal(f"{holder.email} has been confirmed by its account.", "email")
        return account(holder.email)
