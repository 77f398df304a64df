"""Endpoints for trying a draft out before it is launched."""

from typing import Any

from drf_spectacular.utils import OpenApiExample, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app.access import Ability
from experiments_app.engine.rehearsal import Guess, launch_warnings
from experiments_app.prose.rehearsal import headline
from experiments_app.services.planning import rehearsals

from .base import StudyEndpoint, documented
from .parsers import JSONParser
from .serializers import StudySerializer

GUESS = OpenApiExample("A rough guess", {"level": 20, "spread": 5, "effect": 4}, request_only=True)


class RehearsalStatusSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    status = serializers.CharField(help_text=f"One of: {', '.join(rehearsals.STATUSES)}.")
    done = serializers.IntegerField(help_text="Chunks of simulated studies that have a result.")
    planned = serializers.IntegerField(source="rehearsal.planned", help_text="Chunks in all.")
    error = serializers.SerializerMethodField(help_text="Why a chunk failed, if one did.")
    outdated = serializers.BooleanField(help_text="The design, roster or pilot has changed since.")
    guess = serializers.DictField(source="rehearsal.guess")
    created_at = serializers.DateTimeField(source="rehearsal.created_at")

    def get_error(self, progress: rehearsals.Progress) -> str | None:
        return next(iter(progress.errors), None)


class RehearsalSerializer(RehearsalStatusSerializer):
    design = serializers.DictField(source="rehearsal.document", help_text="As it was rehearsed.")
    summary = serializers.DictField(allow_null=True, help_text="Of the chunks done so far; null before the first.")
    headline = serializers.SerializerMethodField(help_text="The answer so far, in sentences.")

    @extend_schema_field(serializers.ListField(child=serializers.CharField()))
    def get_headline(self, progress: rehearsals.Progress) -> list[str]:
        return headline(progress.design, progress.guess, progress.summary) if progress.summary else []


class PlanSerializer(serializers.Serializer[Any]):
    plan = serializers.IntegerField(help_text="An index into the summary's `plans`, from 0, such as its `suggested`.")


class FixSerializer(serializers.Serializer[Any]):
    fix = serializers.CharField(help_text="The label of a warning's fix.")


class LaunchWarningSerializer(FixSerializer):
    message = serializers.CharField()
    changes = serializers.DictField(help_text="Keys of the design that the fix replaces; null removes one.")


class Rehearsals(StudyEndpoint):
    needs = {"GET": Ability.READ, "POST": Ability.STEER}

    parser_classes = [JSONParser]

    @documented("list_rehearsals", {200: RehearsalStatusSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """The study's rehearsals, the oldest first."""
        return Response(RehearsalStatusSerializer(rehearsals.listed(self.study), many=True).data)

    @documented("start_rehearsal", {201: RehearsalSerializer}, Guess, examples=[GUESS])
    def post(self, request: Request, **path: Any) -> Response:
        """Starts simulating a draft under a guess, and cancels its earlier rehearsal."""
        return Response(RehearsalSerializer(rehearsals.start(study=self.study, guess=request.data)).data, status=201)


class OneRehearsal(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("get_rehearsal", {200: RehearsalSerializer})
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """Its progress, and its results so far."""
        return Response(RehearsalSerializer(rehearsals.find(self.study, number)).data)


class Cancel(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("cancel_rehearsal", {200: RehearsalSerializer})
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Stops it, and keeps the results so far."""
        rehearsals.cancel(study=self.study, number=number)
        return Response(RehearsalSerializer(rehearsals.find(self.study, number)).data)


class Apply(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("apply_plan", {200: StudySerializer}, PlanSerializer)
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Gives the draft one of the plans of a rehearsal that has ended."""
        rehearsals.apply_plan(study=self.study, user=self.user, number=number, **self.asked(PlanSerializer))
        return self.study_now()


class Warnings(StudyEndpoint):
    needs = {"GET": Ability.READ, "POST": Ability.STEER}

    @documented("list_launch_warnings", {200: LaunchWarningSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """Reasons why the design cannot learn, each with a fix. None of them prevents a launch."""
        return Response(LaunchWarningSerializer(launch_warnings(self.study.design), many=True).data)

    @documented("fix_launch_warning", {200: StudySerializer}, FixSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Applies a warning's fix to the draft."""
        rehearsals.fix_warning(study=self.study, user=self.user, **self.asked(FixSerializer))
        return self.study_now()
