"""Uploaded results, which are only ever added to."""

import uuid
from functools import cached_property

from django.db import models
from django.shortcuts import get_object_or_404

from .accounts import User
from .sheets import Assignment
from .studies import Study


class WaitingFile(models.Model):
    """A file as it was sent, kept only until its preview is confirmed or abandoned."""

    class Purpose(models.TextChoices):
        RESULTS = "results"
        ROSTER = "roster"
        PILOT = "pilot"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    purpose = models.CharField(max_length=8, choices=Purpose, default=Purpose.RESULTS)
    study = models.ForeignKey(Study, models.CASCADE, related_name="waiting_files")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.TextField()
    choices = models.JSONField(default=dict)
    layout = models.JSONField(null=True)  # the columns chosen for a first roster, which the design takes on saving
    created_at = models.DateTimeField(auto_now_add=True)
    progress = models.FloatField(default=0)  # of the read under way, from 0 to 1
    size = models.PositiveIntegerField()

    @cached_property
    def content(self) -> bytes:
        return bytes(get_object_or_404(FileContent, file=self).data)


class FileContent(models.Model):
    """Apart from its file's row, which would otherwise be rewritten whole with every answer and step of progress."""

    file = models.OneToOneField(WaitingFile, models.CASCADE, primary_key=True, related_name="+")
    data = models.BinaryField()


class UploadQuerySet(models.QuerySet["Upload"]):
    def counted_at(self, revision: int) -> "UploadQuerySet":
        """The uploads that made up the results at that revision of their study."""
        return self.filter(revision__lte=revision).exclude(retracted_in__lte=revision)


class Upload(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="uploads")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    name = models.TextField()
    revision = models.PositiveIntegerField(null=True)  # null while its rows are being written: no query sees it
    retracted_in = models.PositiveIntegerField(null=True)
    retraction_reason = models.TextField(blank=True)
    imputed = models.BooleanField(default=False)  # zeros declared for absent rows, not a file
    counts = models.JSONField(default=dict)
    given = models.JSONField(default=dict)  # by batch, how many observations it has
    # By batch, a bitmap of the stored values that the file repeated. They become its own if their upload is retracted.
    repeated = models.JSONField(default=dict)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = UploadQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "revision"], name="one_upload_per_revision")]


class Observation(models.Model):
    """One outcome of one assignment. The value from the latest upload that was not retracted counts."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="observations")
    assignment = models.ForeignKey(Assignment, models.DO_NOTHING, related_name="+", db_constraint=False)
    outcome = models.PositiveSmallIntegerField()  # its place among the design's measures
    value = models.FloatField()
