"""Issued sheets, which never change."""

from django.db import models, transaction
from django.utils import timezone

from .bulk import KeyBlock
from .decisions import Decision
from .rosters import Unit
from .studies import Study


class BatchQuerySet(models.QuerySet["Batch"]):
    def live(self) -> "BatchQuerySet":
        return self.filter(status__in=[Batch.Status.OPEN, Batch.Status.HELD, Batch.Status.CLOSED]).order_by("number")


class Batch(KeyBlock):
    class Status(models.TextChoices):
        PENDING = "pending"  # its rows are still being written, and no query sees it
        OPEN = "open"
        HELD = "held"  # its results look wrong, and somebody has to close it
        CLOSED = "closed"
        VOID = "void"

    study = models.ForeignKey(Study, models.CASCADE, related_name="batches")
    planned_by = models.ForeignKey(Decision, models.CASCADE, null=True, related_name="+")
    number = models.PositiveIntegerField()
    status = models.CharField(max_length=8, choices=Status, default=Status.PENDING)
    size = models.PositiveIntegerField()
    first_serial = models.PositiveIntegerField()  # its ids encode the serial numbers from this one on
    answered = models.PositiveIntegerField(default=0)  # rows with every outcome that the objective needs
    issued_at = models.DateTimeField(auto_now_add=True)
    cost = models.JSONField(null=True)  # expected and worst case, and what earlier batches had committed
    deadline = models.DateTimeField(null=True)
    deadline_share = models.FloatField(null=True)  # of its rows that must have a result for the deadline to close it
    closed_at = models.DateTimeField(null=True)
    closed_revision = models.PositiveIntegerField(null=True)  # of the study at its last close: later results are late
    concerns = models.JSONField(default=list)  # why it is or was held
    void_reason = models.TextField(blank=True)

    objects = BatchQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number"],
                condition=models.Q(status__in=["open", "held", "closed"]),
                name="one_live_sheet",
            )
        ]

    @property
    def missing(self) -> int:
        return self.size - self.answered

    @property
    def overdue(self) -> bool:
        """Its deadline has passed, and it waits for more results."""
        return self.status == self.Status.OPEN and self.deadline is not None and self.deadline <= timezone.now()

    def delete_with_rows(self) -> None:
        with transaction.atomic():
            Assignment.objects.filter(pk__range=self.keys).delete()
            Treatment.objects.filter(pk__range=self.keys).delete()
            self.delete()


class Treatment(models.Model):
    """An entry of a batch's menu."""

    id = models.BigIntegerField(primary_key=True)
    arm = models.CharField(max_length=12)
    levels = models.JSONField()  # one value for each factor, in the design's order
    cube = models.IntegerField()  # its place among the cubes of the decision that planned the batch, or -1
    probability = models.FloatField()
    rows = models.PositiveIntegerField()


class Assignment(models.Model):
    """A row of a sheet."""

    id = models.BigIntegerField(primary_key=True)
    code = models.CharField(max_length=16)
    treatment = models.ForeignKey(Treatment, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    unit = models.ForeignKey(Unit, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False)
