"""API tokens. Only their hashes are stored."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from knox.models import AuthToken

from experiments_app.models import TokenName, User

YEAR = timedelta(days=365)


def create_token(*, user: User, name: str, lifetime: timedelta = YEAR) -> str:
    with transaction.atomic():
        stored, token = AuthToken.objects.create(user, lifetime)
        TokenName.objects.create(token=stored, name=name)
    return str(token)


def tokens_of(user: User) -> list[AuthToken]:
    live = AuthToken.objects.filter(user=user).exclude(expiry__lte=timezone.now())
    return list(live.select_related("label").order_by("-created"))


def revoke_token(*, user: User, key: str) -> None:
    """`key` is the token's first characters, which knox keeps to find it by."""
    AuthToken.objects.filter(user=user, token_key=key).delete()


def revoke_all(user: User) -> None:
    AuthToken.objects.filter(user=user).delete()
