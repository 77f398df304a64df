"""What the engine concluded. Pages read this and never refit."""

from django.db import models

from .studies import Protocol, Study


class Decision(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="decisions")
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="+")
    after = models.PositiveIntegerField()  # the batches it saw; 0 opens the study
    revision = models.PositiveIntegerField()  # of the results it saw
    live = models.BooleanField(default=True)  # false once results that came after the finish have replaced it
    created_at = models.DateTimeField(auto_now_add=True)
    report = models.JSONField()
    picture = models.JSONField(null=True)
    state = models.JSONField()  # the engine's own record: cubes, library versions, what the next decision needs

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "after"], condition=models.Q(live=True), name="one_live_decision")
        ]
