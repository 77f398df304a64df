"""Endpoints for changes of plan."""

from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app.access import Ability
from experiments_app.reads import queries
from experiments_app.services.planning import amendments

from .base import StudyEndpoint, documented
from .requests import AmendmentSerializer, ReasonSerializer
from .serializers import ProtocolSerializer, StudySerializer


class Amendments(StudyEndpoint):
    needs = {"GET": Ability.READ, "POST": Ability.STEER}

    @documented("list_protocols", {200: ProtocolSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """Every version of the design, with its reason."""
        return Response(ProtocolSerializer(queries.protocols(self.study), many=True).data)

    @documented("amend_study", {200: StudySerializer}, AmendmentSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Changes the design from the next sheet on, as a new version of the protocol."""
        amendments.amend(study=self.study, user=self.user, **self.asked(AmendmentSerializer))
        return self.study_now()


class Shrink(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("shrink_next_batch", {200: StudySerializer})
    def post(self, request: Request, **path: Any) -> Response:
        """While the study is `waiting`, amends the next batch to the size in `shortfall.largest`."""
        amendments.shrink_next_batch(study=self.study, user=self.user)
        return self.study_now()


class Finish(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("finish_early", {200: StudySerializer}, ReasonSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Drops the batches still to come, and closes the current one."""
        amendments.finish_early(study=self.study, user=self.user, **self.asked(ReasonSerializer))
        return self.study_now()
