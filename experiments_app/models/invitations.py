"""Offers of a place on a study's team."""

from django.db import models
from django.utils import timezone

from .accounts import User
from .studies import Membership, Study


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> "InvitationQuerySet":
        return self.filter(expires_at__gt=timezone.now(), study__deleted_at=None).order_by("pk")


class Invitation(models.Model):
    """Deleted once it is used or revoked. The study's events keep its history."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="invitations")
    inviter = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=12, choices=Membership.Role)
    email = models.EmailField(blank=True)  # the one address that may accept it; empty for whoever has the link
    mailed = models.BooleanField(default=False)  # the link went to that address alone, so having it proves the address
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()
