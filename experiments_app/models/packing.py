"""Copies of bulk rows in a form that is quick to read."""

from django.db import models

from .studies import Study


class PackedArrays(models.Model):
    """Numbers worked out from a study's rows. Any of them can be deleted, and is then worked out again."""

    # With a constraint, PostgreSQL would make a reader who stores one wait for the study's lock.
    study = models.ForeignKey(Study, models.CASCADE, related_name="packed_arrays", db_index=False, db_constraint=False)
    name = models.TextField()
    stamp = models.TextField()  # says which rows they were worked out from
    data = models.BinaryField()  # as NumPy's .npz

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_copy_per_name")]
