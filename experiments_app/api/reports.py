"""Endpoints for what a study found: its report, its data and its files."""

from typing import Any

from django.http import FileResponse, Http404, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.models import Decision
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.running import details

from .base import StudyEndpoint, documented
from .requests import FormulaSerializer
from .serializers import ReportSerializer, ReportVersionSerializer


class Report(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("get_report", {200: ReportSerializer})
    def get(self, request: Request, **path: Any) -> Response:
        """The report, so far or final. Its values are null before the first decision."""
        return Response(queries.report(self.study))


class ReportVersions(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("list_report_versions", {200: ReportVersionSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """Each dated version of the final report, the oldest first."""
        return Response(ReportVersionSerializer(queries.report_versions(self.study), many=True).data)


class Preregistration(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("download_preregistration", {(200, "text/plain"): OpenApiTypes.STR})
    def get(self, request: Request, **path: Any) -> FileResponse:
        """The plan as it was frozen at launch, with the design's hash."""
        return downloads.preregistration_text(self.study)


class Bundle(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("download_bundle", {(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, **path: Any) -> FileResponse:
        """The replication bundle, which `blin verify` checks."""
        return downloads.bundle_zip(self.study)


class Data(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("download_data", {(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, **path: Any) -> StreamingHttpResponse:
        """One row per assignment, with its probability, outcomes and objective."""
        return downloads.data_csv(self.study)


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
