"""A study, the versions of its design, its members and its audit trail."""

import uuid
from functools import cached_property

from django.db import models

from experiments_app.assignment_ids import IdScheme
from experiments_app.engine import Design

from .accounts import User


class Study(models.Model):
    class Status(models.TextChoices):
        DRAFT = "draft"
        COLLECTING = "collecting"
        REVIEW = "review"
        ANALYSING = "analysing"
        WAITING = "waiting"  # for money or units, without which the next sheet cannot be issued
        FAILED = "failed"
        FINISHED = "finished"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.TextField()
    status = models.CharField(max_length=12, choices=Status, default=Status.DRAFT)
    current_batch = models.PositiveIntegerField(null=True)
    # The example whose made-up response supplies the results; empty for a real study.
    simulation = models.CharField(max_length=20, blank=True)
    shortfall = models.JSONField(null=True)  # what it is waiting for
    # Counts the changes to the results and to how they are read, so that one number names what a decision saw.
    revision = models.PositiveIntegerField(default=0)
    reading = models.JSONField(default=dict)  # how its results files are read, as last confirmed by those who run it
    zone = models.CharField(max_length=64, default="UTC")  # the time zone in which its deadlines are shown
    id_prefix = models.CharField(max_length=8)
    id_key = models.CharField(max_length=32)
    imported = models.BooleanField(default=False)  # from a bundle, with the ids that it issued elsewhere
    preregistration = models.TextField(blank=True)  # written at launch, and never again
    archived = models.BooleanField(default=False)  # put away: it can be read, and not changed
    deleted_at = models.DateTimeField(null=True)  # hidden since then, until the sweep has removed its rows
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["id_prefix"], condition=models.Q(imported=False), name="one_study_per_prefix"
            )
        ]

    @cached_property
    def protocol(self) -> "Protocol":
        return self.protocols.latest("version")

    @property
    def design(self) -> Design:
        return self.protocol.design

    @property
    def id_scheme(self) -> IdScheme:
        return IdScheme(self.id_prefix, self.id_key)


class Protocol(models.Model):
    """One version of the design. Version 1 is edited in place until launch; after that none changes."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="protocols")
    version = models.PositiveIntegerField()
    document = models.JSONField()
    digest = models.CharField(max_length=64)
    reason = models.TextField(blank=True)
    after = models.PositiveIntegerField(default=0)  # the sheets that were out when it was written
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_protocol_per_version")]

    @cached_property
    def design(self) -> Design:
        return Design.from_stored(self.document)


class Membership(models.Model):
    class Role(models.TextChoices):
        OWNER = "owner"
        ANALYST = "analyst"
        FIELD = "field"
        VIEWER = "viewer"

    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)
    emailed = models.BooleanField(default=True)  # whether the member wants this study's notices
    reading = models.JSONField(default=dict)  # how a field member's own files are read, in place of the study's way

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "user"], name="one_role_per_member")]


class Event(models.Model):
    """Who did what and when. It never holds a participant's identifier."""

    # These name members by their addresses and have no bearing on the results, so a bundle leaves them out.
    TEAM_KINDS = ("invited", "invitation_revoked", "joined", "role_changed", "member_removed", "left", "restored")

    study = models.ForeignKey(Study, models.CASCADE, related_name="events")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # null: the product itself
    kind = models.CharField(max_length=32)
    details = models.JSONField(default=dict)
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
