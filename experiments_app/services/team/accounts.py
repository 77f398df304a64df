"""Creating accounts, and proving whose an address is."""

import re
import secrets

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac

from experiments_app.models import Membership, User
from experiments_app.services.changes import Refusal, locked, record

from . import tokens

KEPT_OF_ADDRESS = 230  # in a parked one, which must fit the same column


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
    parked = f"{holder.email[:KEPT_OF_ADDRESS]}.{secrets.token_hex(3)}.invalid"
    with transaction.atomic():
        if not User.objects.filter(pk=holder.pk, email=holder.email, email_proved=False).update(email=parked):
            raise Refusal(f"{holder.email} has been confirmed by its account.", "email")
        return account(holder.email)


def parked_account(email: str) -> User | None:
    """The account that last lost this address to `reclaim_address`."""
    pattern = rf"^{re.escape(address(email)[:KEPT_OF_ADDRESS])}\.[0-9a-f]{{6}}\.invalid$"
    return User.objects.filter(email__regex=pattern).order_by("pk").last()


def restore_studies(user: User) -> int:
    """For the operator who knows that one person made both accounts. Returns how many studies came back.

    On a study that both accounts are on, the new one keeps its role, unless the old one was an owner.
    """
    if not (parked := parked_account(user.email)):
        raise Refusal(f"No earlier account has lost the address {user.email}.", "email")
    studies = [member.study for member in parked.memberships.select_related("study")]
    for seen in studies:
        with locked(seen, archived_too=True) as study:
            for old in study.memberships.filter(user=parked):
                new, _ = study.memberships.get_or_create(user=user, defaults={"role": old.role, "emailed": old.emailed})
                if old.role == Membership.Role.OWNER:
                    new.role = old.role
                    new.save()
                old.delete()
                study.uploads.filter(user=parked).update(user=user)
                study.waiting_files.filter(user=parked).update(user=user)
                study.invitations.filter(inviter=parked).update(inviter=user)
                record(study, None, "restored", member=user.email, was=parked.email, role=new.role)
    return len(studies)
