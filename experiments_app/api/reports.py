"""Endpoints for the full report's curves and tables, and for asking what if."""

from typing import Any

from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import queries
from experiments_app.access import Ability
from experiments_app.models import Decision
from experiments_app.services.changes import WrongStatus
from experiments_app.services.running import details

from .base import StudyEndpoint, documented
from .requests import FormulaSerializer


class LatestReport(StudyEndpoint):
    def decision(self) -> Decision:
        if decision := queries.decisions(self.study).last():
            return decision
        raise Http404("A draft has no report yet.")


class Details(LatestReport):
    needs = {"GET": Ability.READ, "POST": Ability.READ}

    @documented("get_report_details", {200: OpenApiTypes.OBJECT})
    def get(self, request: Request, **path: Any) -> Response:
        """The full report's `details`, once its `state` is `ready`. A finished study works them out by itself."""
        decision = self.decision()
        return Response({"state": details.state(decision), "details": decision.details})

    @documented("request_report_details", {200: OpenApiTypes.OBJECT})
    def post(self, request: Request, **path: Any) -> Response:
        """Asks for them for an interim report, or again after a failure."""
        details.request(study=self.study, decision=self.decision())
        return self.get(request)


class WhatIf(LatestReport):
    needs = {"POST": Ability.READ}

    @documented("ask_what_if", {200: OpenApiTypes.OBJECT}, FormulaSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """The best treatment under another formula for the objective. It is exploratory, and stores nothing."""
        from experiments_app.engine import what_if

        decision, formula = self.decision(), self.asked(FormulaSerializer)["formula"]
        if not decision.details:
            raise WrongStatus("The report's details are not ready. Ask for them first.")
        return Response(what_if.recommend(decision.protocol.design, decision.details, formula))
