"""A field member's own answers about how files are read."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments_app", "0004_study_zone"),
    ]

    operations = [
        migrations.AddField(
            model_name="membership",
            name="reading",
            field=models.JSONField(default=dict),
        ),
    ]
