"""The shapes of the API's requests and responses. A design is validated by the engine alone."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from experiments_app import queries
from experiments_app.engine import Design
from experiments_app.engine.examples import EXAMPLES
from experiments_app.models import Batch, Decision, Study, Upload
from experiments_app.services.uploads import Consent
from experiments_app.tabular import Choices


class FaultSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(allow_null=True, help_text="A path in the design, a column or a request field.")
    row = serializers.IntegerField(required=False, allow_null=True, help_text="As a spreadsheet numbers it.")
    message = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField(), required=False, help_text="Answers to a question.")
    settled_by = serializers.CharField(required=False, help_text="The request field that accepts this fault.")


class ErrorSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField()
    errors = FaultSerializer(many=True)  # type: ignore[assignment]


class BatchSerializer(serializers.ModelSerializer[Batch]):
    class Meta:
        model = Batch
        fields = ["number", "status", "size", "answered", "issued_at", "closed_at"]


class StudySummarySerializer(serializers.ModelSerializer[Study]):
    simulated = serializers.BooleanField(source="simulation")

    class Meta:
        model = Study
        fields = ["id", "name", "status", "current_batch", "simulated", "created_at", "updated_at"]


class StudySerializer(StudySummarySerializer):
    design = serializers.SerializerMethodField()
    batches = serializers.SerializerMethodField()
    error = serializers.SerializerMethodField(help_text="Why the analysis failed, while the status is `failed`.")

    class Meta(StudySummarySerializer.Meta):
        fields = [*StudySummarySerializer.Meta.fields, "design", "batches", "error"]

    @extend_schema_field(Design)  # type: ignore[arg-type]
    def get_design(self, study: Study) -> dict[str, Any]:
        return study.design.to_dict()

    @extend_schema_field(BatchSerializer(many=True))
    def get_batches(self, study: Study) -> Any:
        return BatchSerializer(queries.batches(study), many=True).data

    def get_error(self, study: Study) -> str | None:
        job = queries.failed_job(study)
        return job.error if job else None


class ExampleRequestSerializer(serializers.Serializer[Any]):
    example = serializers.ChoiceField(choices=list(EXAMPLES))


class DecisionSerializer(serializers.ModelSerializer[Decision]):
    cubes = serializers.ListField(source="state.cubes", child=serializers.DictField())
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


class UploadSerializer(serializers.ModelSerializer[Upload]):
    counts = serializers.DictField()

    class Meta:
        model = Upload
        fields = ["id", "name", "revision", "counts", "created_at"]


class UploadRequestSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    skip_unknown = serializers.BooleanField(default=False, help_text="Leave out rows whose id is not on a sheet.")
    skip_invalid = serializers.BooleanField(default=False, help_text="Leave out values that cannot be used.")
    replace = serializers.BooleanField(default=False, help_text="Replace values that were uploaded earlier.")
    dry_run = serializers.BooleanField(default=False, help_text="Answer 200 with the counts, and store nothing.")
    id_column = serializers.CharField(required=False, help_text="The header of the column of assignment ids.")
    columns = serializers.JSONField(required=False, help_text='The header of each outcome: `{"bought": "Q7"}`.')
    decimal = serializers.ChoiceField(choices=[".", ","], required=False)
    percent = serializers.ChoiceField(choices=["points", "fraction"], required=False, help_text="45% as 45 or 0.45.")
    repeats = serializers.ChoiceField(
        choices=["first", "last", "mean"], required=False, help_text="Which of an id's different answers counts."
    )
    missing = serializers.JSONField(required=False, help_text='Codes that mean no answer: `["-99"]`.')
    labels = serializers.JSONField(required=False, help_text='Numbers for text answers: `{"bought": {"Sure": 1}}`.')

    @property
    def consent(self) -> Consent:
        return Consent(**{name: self.validated_data[name] for name in Consent.__dataclass_fields__})

    @property
    def choices(self) -> Choices:
        """The declared choices, and answers sent under a question's own field, such as `columns.bought`."""
        declared = {key: value for key, value in self.validated_data.items() if key in Choices.__dataclass_fields__}
        return Choices.from_dict(
            declared | {key: self.initial_data[key] for key in self.initial_data if key not in self.fields}
        )
