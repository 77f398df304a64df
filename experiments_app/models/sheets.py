"""Issued sheets, which never change, and the units that they are issued to."""

from django.db import models

from .decisions import Decision
from .studies import Study

# Treatments and assignments take their keys from a block of this size that belongs to their batch. A batch's rows
# are then one range of the primary key, and a row's key follows from its number, with no index and no look-up.
BLOCK = 2**24


class Unit(models.Model):
    """A roster row. A participant's identifiers are kept here and nowhere else, so that they can be erased."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="units", db_index=False)
    label = models.TextField()
    stratum = models.TextField(blank=True)
    cluster = models.TextField(blank=True)
    covariates = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "label"], name="one_unit_per_label")]


class BatchQuerySet(models.QuerySet["Batch"]):
    def live(self) -> "BatchQuerySet":
        return self.filter(status__in=[Batch.Status.OPEN, Batch.Status.CLOSED]).order_by("number")


class Batch(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"  # its rows are still being written, and no query sees it
        OPEN = "open"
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
    closed_at = models.DateTimeField(null=True)

    objects = BatchQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["study", "number"], condition=models.Q(status__in=["open", "closed"]), name="one_live_sheet"
            )
        ]

    @property
    def missing(self) -> int:
        return self.size - self.answered

    @property
    def first_key(self) -> int:
        return self.pk * BLOCK

    @property
    def keys(self) -> tuple[int, int]:
        """The first and last key of the batch's block."""
        return self.first_key, self.first_key + BLOCK - 1


class Treatment(models.Model):
    """An entry of a batch's menu."""

    id = models.BigIntegerField(primary_key=True)
    arm = models.CharField(max_length=12)
    levels = models.JSONField()  # one value for each factor, in the design's order
    cube = models.IntegerField()  # its place among the cubes of the decision that planned the batch, or -1
    probability = models.FloatField()


class Assignment(models.Model):
    """A row of a sheet."""

    id = models.BigIntegerField(primary_key=True)
    code = models.CharField(max_length=16)
    treatment = models.ForeignKey(Treatment, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False)
    unit = models.ForeignKey(Unit, models.DO_NOTHING, null=True, related_name="+", db_index=False, db_constraint=False)
