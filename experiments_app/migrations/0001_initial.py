import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("joined_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("code", models.CharField(max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("after", models.PositiveIntegerField()),
                ("revision", models.PositiveIntegerField()),
                ("units", models.PositiveIntegerField(default=0)),
                ("live", models.BooleanField(default=True)),
                ("final", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("report", models.JSONField()),
                ("picture", models.JSONField(null=True)),
                ("details", models.JSONField(null=True)),
                ("state", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="WaitingFile",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("results", "Results"), ("roster", "Roster"), ("pilot", "Pilot")],
                        default="results",
                        max_length=8,
                    ),
                ),
                ("name", models.TextField()),
                ("choices", models.JSONField(default=dict)),
                ("layout", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("progress", models.FloatField(default=0)),
                ("size", models.PositiveIntegerField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.PositiveSmallIntegerField(choices=[(10, "Decide"), (20, "Detail"), (30, "Rehearse")])),
                ("arguments", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[("owed", "Owed"), ("done", "Done"), ("failed", "Failed")], default="owed", max_length=8
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("attempt_limit", models.PositiveIntegerField(default=10)),
                ("free_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pilot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("size", models.PositiveIntegerField()),
                ("columns", models.JSONField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Protocol",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("document", models.JSONField()),
                ("digest", models.CharField(max_length=64)),
                ("reason", models.TextField(blank=True)),
                ("after", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Rehearsal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("document", models.JSONField()),
                ("guess", models.JSONField()),
                ("planned", models.PositiveIntegerField()),
                ("cancelled", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="RosterFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("size", models.PositiveIntegerField()),
                ("ascii", models.BooleanField()),
                ("published", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("collecting", "Collecting"),
                            ("review", "Review"),
                            ("analysing", "Analysing"),
                            ("waiting", "Waiting"),
                            ("failed", "Failed"),
                            ("finished", "Finished"),
                        ],
                        default="draft",
                        max_length=12,
                    ),
                ),
                ("current_batch", models.PositiveIntegerField(null=True)),
                ("simulation", models.CharField(blank=True, max_length=20)),
                ("shortfall", models.JSONField(null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("reading", models.JSONField(default=dict)),
                ("id_prefix", models.CharField(max_length=8)),
                ("id_key", models.CharField(max_length=32)),
                ("imported", models.BooleanField(default=False)),
                ("preregistration", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Treatment",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("arm", models.CharField(max_length=12)),
                ("levels", models.JSONField()),
                ("cube", models.IntegerField()),
                ("probability", models.FloatField()),
                ("rows", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Unit",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("label", models.TextField()),
                ("stratum", models.TextField(blank=True)),
                ("cluster", models.TextField(blank=True)),
                ("wave", models.PositiveIntegerField(null=True)),
                ("covariates", models.JSONField()),
                ("carried", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("revision", models.PositiveIntegerField(null=True)),
                ("retracted_in", models.PositiveIntegerField(null=True)),
                ("retraction_reason", models.TextField(blank=True)),
                ("imputed", models.BooleanField(default=False)),
                ("counts", models.JSONField(default=dict)),
                ("repeated", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("open", "Open"),
                            ("held", "Held"),
                            ("closed", "Closed"),
                            ("void", "Void"),
                        ],
                        default="pending",
                        max_length=8,
                    ),
                ),
                ("size", models.PositiveIntegerField()),
                ("first_serial", models.PositiveIntegerField()),
                ("answered", models.PositiveIntegerField(default=0)),
                ("issued_at", models.DateTimeField(auto_now_add=True)),
                ("cost", models.JSONField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("deadline_share", models.FloatField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("closed_revision", models.PositiveIntegerField(null=True)),
                ("concerns", models.JSONField(default=list)),
                ("void_reason", models.TextField(blank=True)),
                (
                    "planned_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="experiments_app.decision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=32)),
                ("details", models.JSONField(default=dict)),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="FileContent",
            fields=[
                (
                    "file",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="experiments_app.waitingfile",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(choices=[("owner", "Owner")], max_length=12)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("outcome", models.PositiveSmallIntegerField()),
                ("value", models.FloatField()),
                (
                    "assignment",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="experiments_app.assignment",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="decision",
            name="protocol",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="experiments_app.protocol"
            ),
        ),
        migrations.CreateModel(
            name="RehearsalChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("results", models.JSONField()),
                (
                    "rehearsal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="experiments_app.rehearsal",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="waitingfile",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="waiting_files", to="experiments_app.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="study",
            constraint=models.UniqueConstraint(
                condition=models.Q(("imported", False)), fields=("id_prefix",), name="one_study_per_prefix"
            ),
        ),
        migrations.AddField(
            model_name="rosterfile",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="roster_files", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="rehearsal",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rehearsals", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="protocol",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="protocols", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="pilot",
            name="study",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="membership",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="memberships", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="event",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="events", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="batch",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="treatment",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="experiments_app.treatment",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="unit",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="experiments_app.unit",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="uploads", to="experiments_app.study"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="upload",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="observations", to="experiments_app.upload"
            ),
        ),
        migrations.AddConstraint(
            model_name="rehearsalchunk",
            constraint=models.UniqueConstraint(fields=("rehearsal", "number"), name="one_result_per_chunk"),
        ),
        migrations.AddConstraint(
            model_name="protocol",
            constraint=models.UniqueConstraint(fields=("study", "version"), name="one_protocol_per_version"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("study", "user"), name="one_role_per_member"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "kind"], name="job_queue"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("live", True)), fields=("study", "after"), name="one_live_decision"
            ),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["open", "held", "closed"])),
                fields=("study", "number"),
                name="one_live_sheet",
            ),
        ),
        migrations.AddConstraint(
            model_name="upload",
            constraint=models.UniqueConstraint(fields=("study", "revision"), name="one_upload_per_revision"),
        ),
    ]
