"""Work owed to the worker, and the sign that a worker is there."""

from django.db import models
from django.utils import timezone

from .studies import Study

# Enough to outlast a bad day of restarts, and few enough that a job which kills its worker is soon shown as failed.
ATTEMPTS = 10


class Job(models.Model):
    class Kind(models.IntegerChoices):
        """The lowest is the most urgent."""

        DECIDE = 10
        DETAIL = 20
        NOTIFY = 25
        REHEARSE = 30

    class Status(models.TextChoices):
        OWED = "owed"
        DONE = "done"
        FAILED = "failed"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.PositiveSmallIntegerField(choices=Kind)
    arguments = models.JSONField()
    status = models.CharField(max_length=8, choices=Status, default=Status.OWED)
    attempt = models.PositiveIntegerField(default=0)
    attempt_limit = models.PositiveIntegerField(default=ATTEMPTS)
    free_at = models.DateTimeField(default=timezone.now)  # the end of the current attempt's lease
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["status", "kind"], name="job_queue")]


class Heartbeat(models.Model):
    at = models.DateTimeField()
