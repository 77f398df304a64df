"""Simulations of a draft's design."""

from django.db import models

from .studies import Study


class Rehearsal(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="rehearsals")
    document = models.JSONField()  # the design as it stood
    guess = models.JSONField()
    planned = models.PositiveIntegerField()  # chunks
    cancelled = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)


class RehearsalChunk(models.Model):
    """The results of a few simulated studies: one job's work."""

    rehearsal = models.ForeignKey(Rehearsal, models.CASCADE, related_name="chunks")
    number = models.PositiveIntegerField()
    results = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rehearsal", "number"], name="one_result_per_chunk")]
