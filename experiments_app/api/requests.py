"""The shapes of the API's requests. A design is validated by the engine alone."""

from typing import Any

from rest_framework import serializers

from experiments_app.engine.examples import EXAMPLES
from experiments_app.services.intake.files import Consent
from experiments_app.tabular import Choices


class ExampleSerializer(serializers.Serializer[Any]):
    example = serializers.ChoiceField(choices=list(EXAMPLES))


class BundleSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


class FormulaSerializer(serializers.Serializer[Any]):
    formula = serializers.CharField()


class ReasonSerializer(serializers.Serializer[Any]):
    reason = serializers.CharField(help_text="Kept on the study's record.")


class AmendmentSerializer(ReasonSerializer):
    changes = serializers.DictField(help_text="Keys of the design to replace; null removes one.")


class VoidSerializer(ReasonSerializer):
    not_fielded = serializers.BooleanField(help_text="Attests that no row of the sheet was used.")


class CloseSerializer(serializers.Serializer[Any]):
    recheck = serializers.BooleanField(default=False, help_text="Check a held batch again instead of accepting it.")
    absent_as_zero = serializers.IntegerField(
        required=False, help_text="Store zeros for the rows in no file. Give their number, from the batch's `strata`."
    )


class DeadlineSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField(allow_null=True, help_text="Null removes the deadline.")
    share = serializers.FloatField(default=0.8, help_text="Of the rows that must have a result for it to close.")


class ListsSerializer(serializers.Serializer[Any]):
    by = serializers.ChoiceField(choices=["stratum", "cluster"], required=False)
    part = serializers.IntegerField(default=1, help_text="From 1 to the answer's `parts`.")


class FileSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()
    skip_invalid = serializers.BooleanField(default=False, help_text="Leave out values that cannot be used.")
    dry_run = serializers.BooleanField(default=False, help_text="Answer 200 with the counts, and store nothing.")
    problems = serializers.BooleanField(default=False, help_text="Answer 200 with every problem as CSV instead.")
    sheet = serializers.CharField(required=False, help_text="The worksheet, or the file in a zip, to read.")
    id_column = serializers.CharField(required=False, help_text="The header of the column of ids.")
    columns = serializers.JSONField(required=False, help_text='The header of each column: `{"bought": "Q7"}`.')
    decimal = serializers.ChoiceField(choices=[".", ","], required=False)
    percent = serializers.ChoiceField(choices=["points", "fraction"], required=False, help_text="45% as 45 or 0.45.")
    missing = serializers.JSONField(required=False, help_text='Codes that mean no answer: `["-99"]`.')
    labels = serializers.JSONField(required=False, help_text='Numbers for text answers: `{"bought": {"Sure": 1}}`.')

    @property
    def consent(self) -> Consent:
        return Consent(**{name: self.validated_data.get(name, False) for name in Consent.__dataclass_fields__})

    def choices(self, remembered: dict[str, Any]) -> Choices:
        """Those remembered, then those declared, then answers sent under a question's field, as `columns.bought`."""
        declared = {key: value for key, value in self.validated_data.items() if key in Choices.__dataclass_fields__}
        others = {key: self.initial_data[key] for key in self.initial_data if key not in self.fields}
        choices = Choices.from_dict({} if self.validated_data.get("forget") else remembered)
        return choices.settle_all(declared | others)


class ResultsFileSerializer(FileSerializer):
    skip_unknown = serializers.BooleanField(default=False, help_text="Leave out rows whose id is not on a sheet.")
    replace = serializers.BooleanField(default=False, help_text="Replace values that were uploaded earlier.")
    skip_taken = serializers.BooleanField(
        default=False, help_text="For the field role: leave out results that somebody else has already uploaded."
    )
    accept_unusual = serializers.BooleanField(default=False, help_text="Store late values that look wrong.")
    repeats = serializers.ChoiceField(
        choices=["first", "last", "mean"], required=False, help_text="Which of an id's different answers counts."
    )
    unfinished = serializers.ChoiceField(choices=["use", "skip"], required=False, help_text="Unfinished responses.")
    zeros = serializers.ChoiceField(choices=["match", "no"], required=False, help_text="Whether 7 is the unit 007.")
    forget = serializers.BooleanField(default=False, help_text="Ignore the choices remembered from earlier files.")
    batch = serializers.IntegerField(required=False, help_text="The batch meant by the ids of reusable units.")
