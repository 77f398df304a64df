"""What a study is given before it assigns anything: its units, and a pilot's data."""

from django.db import models, transaction

from .bulk import KeyBlock
from .studies import Study


class RosterFile(KeyBlock):
    """The units that one upload added."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="roster_files")
    name = models.TextField()
    size = models.PositiveIntegerField()
    ascii = models.BooleanField()  # all its text is plain ASCII
    published = models.BooleanField(default=False)  # until then its rows are being written, and no query sees it
    created_at = models.DateTimeField(auto_now_add=True)

    def delete_with_rows(self) -> None:
        with transaction.atomic():
            Unit.objects.filter(pk__range=self.keys).delete()
            self.delete()


class Unit(models.Model):
    """A roster row. A participant's identifiers are kept here and nowhere else, so that they can be erased."""

    id = models.BigIntegerField(primary_key=True)
    label = models.TextField()
    stratum = models.TextField(blank=True)
    cluster = models.TextField(blank=True)
    wave = models.PositiveIntegerField(null=True)
    covariates = models.JSONField()  # in the design's order, null where missing
    carried = models.JSONField()  # the further columns that sheets show, in the design's order


class Erasures(models.Model):
    """What is left of a study's erased participants. Nothing here ties a fingerprint to a unit."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    # Pairs of a unit's place on the roster and how many decisions came before its erasure. No later one draws it.
    units = models.JSONField(default=list)
    fingerprints = models.JSONField(default=list)  # sorted keyed hashes of the erased ids; no bundle has them
    unrecognisable = models.JSONField(default=list)  # the places of units that came erased in a bundle


class Pilot(models.Model):
    study = models.OneToOneField(Study, models.CASCADE, related_name="+")
    name = models.TextField()
    size = models.PositiveIntegerField()
    columns = models.JSONField()  # the values of each factor and outcome, by name
    created_at = models.DateTimeField(auto_now_add=True)
