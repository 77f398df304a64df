"""Accounts and API tokens."""

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX, make_password
from django.db import transaction
from django.utils.crypto import constant_time_compare, salted_hmac
from knox.models import AuthToken

from experiments_app.models import User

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
        user = _account(email)
        user.password = hashed
        user.save()
    return user


def issue_token(*, email: str) -> str:
    """A new API token. Only its hash is stored."""
    _, token = AuthToken.objects.create(_account(email))
    return str(token)


def _account(email: str) -> User:
    return User.objects.get_or_create(email=email.strip().lower(), defaults={"password": make_password(None)})[0]
