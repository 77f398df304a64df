"""The shapes of the API's responses."""

from typing import Any, ClassVar, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from experiments_app import access
from experiments_app.engine import Design
from experiments_app.models import Batch, Decision, Protocol, Study, Upload
from experiments_app.reads import headcounts, queries


class FaultSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(allow_null=True, help_text="A path in the design, a column or a request field.")
    row = serializers.IntegerField(required=False, allow_null=True, help_text="As a spreadsheet numbers it.")
    message = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField(), required=False, help_text="Answers to a question.")
    settled_by = serializers.CharField(required=False, help_text="The request field that accepts this fault.")
    largest = serializers.IntegerField(required=False, help_text="The largest batch that could be issued.")


class ErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    errors = FaultSerializer(many=True)  # type: ignore[assignment]


class Guarded(serializers.Serializer[Any]):
    """Any field that is not listed is null for a member who may not read the study, so a new one starts hidden."""

    for_every_role: ClassVar[set[str]]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if self.can(instance).read:
            return shown
        return {name: value if name in self.for_every_role else None for name, value in shown.items()}

    def can(self, instance: Any) -> access.Can:
        return cast(access.Can, self.context["can"])


class BatchSerializer(Guarded, serializers.ModelSerializer[Batch]):
    for_every_role = {"number", "status", "size", "answered", "issued_at", "closed_at"}
    for_every_role |= {"deadline", "deadline_share", "overdue", "strata", "packing"}

    cost = serializers.DictField(allow_null=True, help_text="Expected and worst case, and what was committed before.")
    overdue = serializers.BooleanField(help_text="Its deadline has passed, and too few results are in.")
    concerns = serializers.ListField(
        child=serializers.DictField(), allow_null=True, help_text="Why it is or was held for review."
    )

    class Meta:
        model = Batch
        fields = ["number", "status", "size", "answered", "issued_at", "closed_at"]
        fields += ["cost", "deadline", "deadline_share", "overdue", "concerns"]

    def to_representation(self, instance: Batch) -> dict[str, Any]:
        reads = self.can(instance).read
        return super().to_representation(instance if reads else headcounts.without_telling(instance.study, instance))


class BatchDetailSerializer(BatchSerializer):
    strata = serializers.SerializerMethodField()
    packing = serializers.SerializerMethodField()

    class Meta(BatchSerializer.Meta):
        fields = [*BatchSerializer.Meta.fields, "strata", "packing"]

    def get_strata(self, batch: Batch) -> list[dict[str, Any]] | None:
        count = headcounts.of_batch(batch.study, batch, whole=self.context["whole"])
        if len(count.listed) < count.strata:
            return None
        if self.can(batch).read or not headcounts.counts_tell(batch.study.design):
            return count.listed
        return [each | {"answered": each["rows"] - each["absent"]} for each in count.listed]

    def get_packing(self, batch: Batch) -> list[dict[str, Any]] | None:
        shown = self.context["whole"] or not queries.has_long_menu(batch)
        return queries.packing_list(batch.study, batch) if shown else None


class SheetListsSerializer(serializers.Serializer[Any]):
    header = serializers.ListField(child=serializers.CharField())
    lists = serializers.DictField(child=serializers.ListField(), help_text="This part's rows, by stratum or cluster.")
    part = serializers.IntegerField()
    parts = serializers.IntegerField()


class VoidedBatchSerializer(serializers.ModelSerializer[Batch]):
    class Meta:
        model = Batch
        fields = ["id", "number", "size", "issued_at", "void_reason"]


class ProtocolSerializer(serializers.ModelSerializer[Protocol]):
    class Meta:
        model = Protocol
        fields = ["version", "after", "reason", "digest", "created_at", "document"]


class StudySummarySerializer(serializers.ModelSerializer[Study]):
    simulated = serializers.BooleanField(source="simulation")
    role = serializers.ChoiceField(choices=access.Role.choices, help_text="Yours, in this study.")

    class Meta:
        model = Study
        fields = ["id", "name", "status", "current_batch", "simulated", "role", "archived", "created_at", "updated_at"]


class StudySerializer(Guarded, StudySummarySerializer):
    """For the field role, `design`, `shortfall`, `reading`, `error` and a batch's `cost` and `concerns` are null."""

    for_every_role = {*StudySummarySerializer.Meta.fields, "batches", "voided", "units"}

    design = serializers.SerializerMethodField(allow_null=True)
    reading = serializers.DictField(allow_null=True, help_text="How its results files are read.")
    batches = serializers.SerializerMethodField()
    shortfall = serializers.DictField(allow_null=True, help_text="What it is waiting for.")
    voided = serializers.SerializerMethodField()
    units = serializers.SerializerMethodField(help_text="The size of the roster.")
    error = serializers.SerializerMethodField(help_text="Why the analysis failed, while the status is `failed`.")

    class Meta(StudySummarySerializer.Meta):
        fields = [
            *StudySummarySerializer.Meta.fields,
            "design",
            "batches",
            "voided",
            "units",
            "shortfall",
            "reading",
            "error",
        ]

    def can(self, instance: Study) -> access.Can:
        return access.can(instance)

    @extend_schema_field(Design)  # type: ignore[arg-type]
    def get_design(self, study: Study) -> dict[str, Any]:
        return study.design.to_dict()

    @extend_schema_field(BatchSerializer(many=True))
    def get_batches(self, study: Study) -> Any:
        return BatchSerializer(queries.batches(study), many=True, context={"can": self.can(study)}).data

    @extend_schema_field(VoidedBatchSerializer(many=True))
    def get_voided(self, study: Study) -> Any:
        return VoidedBatchSerializer(queries.voided_batches(study), many=True).data

    def get_units(self, study: Study) -> int:
        return queries.roster_size(study)

    def get_error(self, study: Study) -> str | None:
        job = queries.failed_job(study)
        return job.error if job else None


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    cubes = serializers.ListField(source="state.cubes", child=serializers.DictField())
    picture = serializers.DictField(allow_null=True)
    versions = serializers.DictField(source="state.versions")

    class Meta:
        model = Decision
        fields = ["after", "created_at", "revision", "report", "picture", "cubes", "versions"]


class IntervalSerializer(serializers.Serializer[Any]):
    estimate = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()


class ReportSerializer(serializers.Serializer[Any]):
    best = serializers.DictField(child=serializers.FloatField(), allow_null=True)
    gain = IntervalSerializer(allow_null=True, help_text="Over the control or the average treatment; 95% interval.")
    region = serializers.ListField(
        child=serializers.DictField(child=serializers.ListField(child=serializers.FloatField())),
        allow_null=True,
        help_text="Cubes that together hold the optimum with 95% confidence.",
    )
    conclusive = serializers.BooleanField(allow_null=True, help_text="The data show that the treatments differ.")


class ReportVersionSerializer(serializers.ModelSerializer[Decision]):
    class Meta:
        model = Decision
        fields = ["created_at", "revision", "report"]


class UploadSerializer(serializers.ModelSerializer[Upload]):
    counts = serializers.SerializerMethodField()

    class Meta:
        model = Upload
        fields = ["id", "name", "revision", "counts", "imputed", "retracted_in", "retraction_reason", "created_at"]

    def get_counts(self, upload: Upload) -> dict[str, Any]:
        """`doubts` compares a field member's file with other people's results, so they do not get it."""
        return {name: count for name, count in upload.counts.items() if name != "doubts" or self.context["can"].read}
