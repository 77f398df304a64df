"""Endpoints for a batch: its sheet, its close and the decision that follows."""

from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import ValidationError
from rest_framework.fields import BooleanField
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import access, downloads, queries
from experiments_app.access import Ability
from experiments_app.downloads import sheets
from experiments_app.services.changes import require_launched
from experiments_app.services.intake import results
from experiments_app.services.running import batches, simulations
from experiments_app.tabular.output.exports import TOOLS, BadLink

from .base import StudyEndpoint, documented
from .requests import CloseSerializer, DeadlineSerializer, VoidSerializer
from .serializers import BatchDetailSerializer, DecisionSerializer, StudySerializer

CSV = {(200, "text/csv"): OpenApiTypes.STR}
XLSX = {(200, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"): OpenApiTypes.BINARY}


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


class SheetFile(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_sheet", CSV)
    def get(self, request: Request, number: int, **path: Any) -> StreamingHttpResponse:
        """The assignment sheet. Use its rows in order, enrolling each person before looking at their row."""
        return downloads.sheet_csv(self.study, queries.batch(self.study, number))


class SheetWorkbook(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_sheet_workbook", XLSX)
    def get(self, request: Request, number: int, **path: Any) -> FileResponse:
        """The sheet for Excel, with the count of each treatment on a second worksheet."""
        return downloads.sheet_xlsx(self.study, queries.batch(self.study, number))


class ToolSheet(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented(
        "download_sheet_for_tool",
        CSV | {(200, "text/tab-separated-values"): OpenApiTypes.STR},
        parameters=[
            OpenApiParameter("tool", location="path", enum=list(TOOLS)),
            OpenApiParameter("link", description="For `links`: a link with `assignment_id` as a pre-filled answer."),
        ],
    )
    def get(self, request: Request, number: int, tool: str, **path: Any) -> StreamingHttpResponse:
        """The sheet as a survey tool imports it. Keep the file's name."""
        try:
            return sheets.tool_sheet(self.study, queries.batch(self.study, number), tool, request.GET.get("link", ""))
        except BadLink as error:
            raise ValidationError({"link": str(error)}) from None


class XlsForm(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_xlsform", XLSX)
    def get(self, request: Request, **path: Any) -> FileResponse:
        """A form for KoboToolbox, ODK or SurveyCTO that looks up the treatment by id and records the outcomes."""
        require_launched(self.study)
        return sheets.xlsform(self.study)


class SheetLists(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented(
        "list_sheet", {200: OpenApiTypes.OBJECT}, parameters=[OpenApiParameter("by", enum=["stratum", "cluster"])]
    )
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """The sheet's `header`, and in `lists` the rows of each stratum or cluster. It is for up to 20,000 rows."""
        batch = queries.batch(self.study, number)
        if batch.size > sheets.MOST_LISTED:
            raise ValidationError({"batch": f"Lists have at most {sheets.MOST_LISTED:,} rows. Download sheet.csv."})
        header, lists = downloads.sheet_lists(self.study, batch, request.GET.get("by"))
        return Response({"header": header, "lists": lists})


class VoidedSheet(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_voided_sheet", CSV)
    def get(self, request: Request, batch_id: int, **path: Any) -> StreamingHttpResponse:
        """A voided sheet, as it was issued."""
        return downloads.sheet_csv(self.study, get_object_or_404(queries.voided_batches(self.study), pk=batch_id))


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
