"""Inviting people to a study, and their joining it. Only an invitation's link gives a place, never an address."""

import hashlib
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from experiments_app.models import Invitation, Membership, Study, User
from experiments_app.services.changes import Refusal, locked, record

from . import accounts, limits, mail
from .members import managed

LIFETIME = timedelta(days=7)
SPENT = "This invitation has been used or withdrawn, or has expired. Ask an owner of the study for a new one."

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Invited:
    invitation: Invitation
    link: str | None  # to pass on; None if it was mailed, since nobody else may then see it
    mail_failed: bool = False


def invite(*, study: Study, user: User, role: str, site: str, email: str = "") -> Invited:
    """A second invitation to an address replaces the first. `site` stands in where no public address is set."""
    limits.INVITATIONS.spend(user.pk)
    email, secret, now = accounts.address(email), secrets.token_urlsafe(24), timezone.now()
    with managed(study, user) as study:
        if study.memberships.filter(user__email=email).exists():
            raise Refusal(f"{email} is on the team already. Change their role instead.", "email")
        study.invitations.filter(expires_at__lte=now).delete()
        study.invitations.exclude(email="").filter(email=email).delete()
        invitation = study.invitations.create(
            inviter=user, role=role, email=email, digest=_digest(secret), expires_at=now + LIFETIME
        )
        record(study, user, "invited", role=role, email=email)
    link = (settings.SITE_URL or site.rstrip("/")) + reverse("invitation", args=[secret])
    if not (email and mail.carries_secrets()):
        return Invited(invitation, link)
    try:
        mail.send(email, "invitation", inviter=user.email, name=study.name, role=role, link=link, days=LIFETIME.days)
    except OSError as error:
        log.warning("An invitation could not be mailed: %r", error)
        return Invited(invitation, link, mail_failed=True)
    invitation.mailed = True
    study.invitations.filter(pk=invitation.pk).update(mailed=True)
    return Invited(invitation, None)


def revoke(*, study: Study, user: User, invitation_id: int) -> None:
    with managed(study, user) as study:
        invitation = get_object_or_404(study.invitations, pk=invitation_id)
        invitation.delete()
        record(study, user, "invitation_revoked", role=invitation.role, email=invitation.email)


def find(secret: str) -> Invitation:
    if not (invitation := Invitation.objects.open().filter(digest=_digest(secret)).first()):
        raise Refusal(SPENT, "link")
    return invitation


def accept(*, secret: str, user: User) -> Invitation:
    with _held(secret) as invitation:
        if member := invitation.study.memberships.filter(user=user).first():
            raise Refusal(f"You are on this team already, as {member.role}. An owner can change that.", "link")
        _admit(invitation, user)
        if invitation.mailed:
            accounts.prove_address(user)
    return invitation


def join(*, secret: str, email: str, password: str) -> User:
    """Accepts with a new account. One that exists is never touched, even if it has no password."""
    hashed = make_password(password)
    with _held(secret) as invitation:
        user, is_new = User.objects.get_or_create(
            email=accounts.address(email), defaults={"password": hashed, "email_proved": invitation.mailed}
        )
        if not is_new:
            raise Refusal("This address has an account already. Sign in to accept.", "email")
        _admit(invitation, user)
    return user


@contextmanager
def _held(secret: str) -> Iterator[Invitation]:
    """The invitation as it is once its study is locked, so that only one request can use it."""
    with locked(find(secret).study, archived_too=True) as study:
        invitation = find(secret)
        invitation.study = study
        yield invitation


def _admit(invitation: Invitation, user: User) -> None:
    if invitation.email not in ("", user.email):
        raise Refusal(f"This invitation is for {invitation.email}.", "email")
    Membership.objects.create(study=invitation.study, user=user, role=invitation.role)
    invitation.delete()
    record(invitation.study, user, "joined", role=invitation.role, inviter=invitation.inviter.email)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
