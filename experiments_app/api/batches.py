"""Endpoints for a batch: its counts, its deadline, its close and the decision that follows."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework.fields import BooleanField
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.reads import queries
from experiments_app.services.intake import results
from experiments_app.services.running import batches, simulations

from .base import StudyEndpoint, documented
from .requests import CloseSerializer, DeadlineSerializer, VoidSerializer
from .serializers import BatchDetailSerializer, DecisionSerializer, StudySerializer


class OneBatch(StudyEndpoint):
    needs = {"GET": Ability.FOLLOW}

    @documented("get_batch", {200: BatchDetailSerializer}, parameters=[OpenApiParameter("whole", bool)])
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """The batch, with its counts for each stratum and for each treatment.

        Unless `whole` is true, `strata` is null above 200 strata and `packing` above 1,000 treatments.
        """
        whole = request.GET.get("whole") in BooleanField.TRUE_VALUES
        batch, context = queries.batch(self.study, number), {"can": access.can(self.study), "whole": whole}
        return Response(BatchDetailSerializer(batch, context=context).data)


class Close(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("close_batch", {200: StudySerializer}, CloseSerializer)
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Closes a batch with the results it has, or accepts a held one. Closing it again changes nothing."""
        asked = self.asked(CloseSerializer)
        if "absent_as_zero" in asked:
            results.close_with_zeros(study=self.study, user=self.user, number=number, absent=asked["absent_as_zero"])
        else:
            batches.close_batch(study=self.study, user=self.user, number=number, recheck=asked["recheck"])
        return self.study_now()


class Deadline(StudyEndpoint):
    needs = {"PUT": Ability.STEER}

    @documented("set_deadline", {200: StudySerializer}, DeadlineSerializer)
    def put(self, request: Request, number: int, **path: Any) -> Response:
        """From this time on, the batch closes as soon as the given share of its rows has a result."""
        batches.set_deadline(study=self.study, user=self.user, number=number, **self.asked(DeadlineSerializer))
        return self.study_now()


class Void(StudyEndpoint):
    needs = {"POST": Ability.MANAGE}

    @documented("void_sheet", {200: StudySerializer}, VoidSerializer)
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Withdraws a sheet that has no results. It stays on record, and the worker issues another."""
        batches.void_sheet(study=self.study, user=self.user, number=number, **self.asked(VoidSerializer))
        return self.study_now()


class Simulate(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("simulate_results", {200: StudySerializer})
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Fills a batch of an example study with simulated results."""
        simulations.simulate_results(study=self.study, user=self.user, number=number)
        return self.study_now()


class BatchDecision(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("get_decision", {200: DecisionSerializer})
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """What was decided after the batch: every cube with its fate, and the numbers behind the charts."""
        return Response(DecisionSerializer(queries.decision(self.study, number)).data)
