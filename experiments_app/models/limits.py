"""The counts behind the rate limits."""

from django.db import models


class Tally(models.Model):
    """How often someone has done something since their count began."""

    key = models.CharField(max_length=64, primary_key=True)  # a keyed hash: what was typed may be a password
    count = models.PositiveIntegerField(default=0)
    until = models.DateTimeField(db_index=True)
