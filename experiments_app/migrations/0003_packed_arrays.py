"""Packed copies of bulk rows, and the count of each upload's observations that says when one is out of date."""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

KEYS_PER_BATCH = 2**24


def count_observations(apps: Any, schema_editor: Any) -> None:
    uploads, observations = (apps.get_model("experiments_app", name).objects for name in ("Upload", "Observation"))
    for key in list(uploads.values_list("pk", flat=True)):
        batch = models.ExpressionWrapper(models.F("assignment_id") / KEYS_PER_BATCH, models.BigIntegerField())
        counts = observations.filter(upload=key).values_list(batch).annotate(count=models.Count("*"))
        uploads.filter(pk=key).update(given=dict(counts))


class Migration(migrations.Migration):
    dependencies = [
        ("experiments_app", "0002_team"),
    ]

    operations = [
        migrations.AddField(
            model_name="upload",
            name="given",
            field=models.JSONField(default=dict),
        ),
        migrations.CreateModel(
            name="PackedArrays",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("stamp", models.TextField()),
                ("data", models.BinaryField()),
                (
                    "study",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="packed_arrays",
                        to="experiments_app.study",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "name"), name="one_copy_per_name")],
            },
        ),
        migrations.RunPython(count_observations, migrations.RunPython.noop),
    ]
