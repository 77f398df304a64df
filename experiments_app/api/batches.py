"""Endpoints for a batch: its sheet, its results and the decision that follows."""

from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import downloads, queries
from experiments_app.services import batches, previews, simulations, uploads

from .base import StudyEndpoint, documented
from .serializers import DecisionSerializer, StudySerializer, UploadRequestSerializer, UploadSerializer


class SheetFile(StudyEndpoint):
    @documented("download_sheet", {(200, "text/csv"): OpenApiTypes.STR})
    def get(self, request: Request, number: int, **path: Any) -> StreamingHttpResponse:
        """The assignment sheet. Use its rows in order, enrolling each person before looking at their row."""
        return downloads.sheet_csv(self.study, queries.batch(self.study, number))


class Close(StudyEndpoint):
    @documented("close_batch", {200: StudySerializer})
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Closes a batch with the results it has. Closing it again changes nothing."""
        batches.close_batch(study=self.study, user=self.user, number=number)
        return self.study_now()


class Simulate(StudyEndpoint):
    @documented("simulate_results", {200: StudySerializer})
    def post(self, request: Request, number: int, **path: Any) -> Response:
        """Fills a batch of an example study with simulated results."""
        simulations.simulate_results(study=self.study, user=self.user, number=number)
        return self.study_now()


class BatchDecision(StudyEndpoint):
    @documented("get_decision", {200: DecisionSerializer})
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """What was decided after the batch: every cube with its fate, and the numbers behind the charts."""
        return Response(DecisionSerializer(queries.decision(self.study, number)).data)


class Uploads(StudyEndpoint):
    parser_classes = [MultiPartParser]

    @documented("list_uploads", {200: UploadSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """The study's uploads, in order."""
        return Response(UploadSerializer(queries.uploads(self.study), many=True).data)

    @documented("upload_results", {201: UploadSerializer, 200: OpenApiTypes.OBJECT}, UploadRequestSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Stores a file of results, whole or not at all. A batch that then has a result in every row closes."""
        asked = UploadRequestSerializer(data=request.data)
        asked.is_valid(raise_exception=True)
        file = asked.validated_data["file"]
        content = uploads.content_of(file)
        if asked.validated_data["dry_run"]:
            seen = previews.preview(self.study, content, asked.choices)
            uploads.require_settled(seen, asked.consent)
            return Response({"counts": seen.counts})
        upload = uploads.upload_results(
            study=self.study,
            user=self.user,
            name=file.name,
            content=content,
            choices=asked.choices,
            consent=asked.consent,
        )
        return Response(UploadSerializer(upload).data, status=201)
