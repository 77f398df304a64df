"""Roles, invitations, named tokens, rate limits, notices, archiving, deletion and erasure."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("experiments_app", "0001_initial"),
        ("knox", "0009_extend_authtoken_field"),  # its later migrations change the token's primary key
    ]

    operations = [
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField(default=0)),
                ("until", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name="membership",
            name="emailed",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="study",
            name="archived",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="study",
            name="deleted_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="user",
            name="email_proved",
            field=models.BooleanField(default=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.PositiveSmallIntegerField(
                choices=[(10, "Decide"), (20, "Detail"), (25, "Notify"), (30, "Rehearse")]
            ),
        ),
        migrations.AlterField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[("owner", "Owner"), ("analyst", "Analyst"), ("field", "Field"), ("viewer", "Viewer")],
                max_length=12,
            ),
        ),
        migrations.CreateModel(
            name="Erasures",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("units", models.JSONField(default=list)),
                ("fingerprints", models.JSONField(default=list)),
                ("unrecognisable", models.JSONField(default=list)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="experiments_app.study"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("analyst", "Analyst"), ("field", "Field"), ("viewer", "Viewer")],
                        max_length=12,
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("mailed", models.BooleanField(default=False)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "inviter",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="experiments_app.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TokenName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80)),
                (
                    "token",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="label", to=settings.KNOX_TOKEN_MODEL
                    ),
                ),
            ],
        ),
    ]
