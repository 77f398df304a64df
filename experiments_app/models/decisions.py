"""What the engine concluded. Pages read this and never refit."""

from django.db import models

from .studies import Protocol, Study


class Decision(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="decisions")
    protocol = models.ForeignKey(Protocol, models.CASCADE, related_name="+")
    after = models.PositiveIntegerField()  # the batches it saw; 0 opens the study
    revision = models.PositiveIntegerField()  # of the results it saw
    units = models.PositiveIntegerField(default=0)  # how much of the roster it saw
    live = models.BooleanField(default=True)  # false once it was made again, as after a void or a late result
    final = models.BooleanField(default=False)  # it finished the study, so it is a version of the final report
    created_at = models.DateTimeField(auto_now_add=True)
    report = models.JSONField()
    picture = models.JSONField(null=True)
    details = models.JSONField(null=True)  # the full report's curves and tables, which a job of their own works out
    state = models.JSONField()  # the engine's own record: cubes, library versions, what the next decision needs

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "after"], condition=models.Q(live=True), name="one_live_decision")
        ]
