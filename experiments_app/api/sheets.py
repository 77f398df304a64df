"""Endpoints for what goes to the field: a batch's sheet in each of its forms."""

from typing import Any

from django.core.paginator import EmptyPage, Paginator
from django.http import FileResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.downloads import sheets, survey_tools
from experiments_app.reads import queries
from experiments_app.services.changes import require_launched
from experiments_app.tabular.output.exports import TOOLS, BadLink

from .base import StudyEndpoint, documented
from .requests import ListsSerializer
from .serializers import SheetListsSerializer

CSV = {(200, "text/csv"): OpenApiTypes.STR}
XLSX = {(200, "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"): OpenApiTypes.BINARY}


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
            return survey_tools.tool_sheet(
                self.study, queries.batch(self.study, number), tool, request.GET.get("link", "")
            )
        except BadLink as error:
            raise ValidationError({"link": str(error)}) from None


class XlsForm(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_xlsform", XLSX)
    def get(self, request: Request, **path: Any) -> FileResponse:
        """A form for KoboToolbox, ODK or SurveyCTO that looks up the treatment by id and records the outcomes."""
        require_launched(self.study)
        return survey_tools.xlsform(self.study)


class SheetLists(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("list_sheet", {200: SheetListsSerializer}, parameters=[ListsSerializer])
    def get(self, request: Request, number: int, **path: Any) -> Response:
        """The rows of each stratum or cluster, 20,000 to a part. A list may go on in another part."""
        batch, asked = queries.batch(self.study, number), ListsSerializer(data=request.query_params)
        asked.is_valid(raise_exception=True)
        parts = Paginator(range(batch.size), sheets.MOST_LISTED)
        try:
            part = parts.page(asked.validated_data["part"])
        except EmptyPage:
            raise ValidationError({"part": f"Ask for a part from 1 to {parts.num_pages}."}) from None
        rows = range(part.start_index() - 1, part.end_index())
        header, lists = downloads.sheet_lists(self.study, batch, asked.validated_data.get("by"), rows)
        return Response({"header": header, "lists": lists, "part": part.number, "parts": parts.num_pages})


class VoidedSheet(StudyEndpoint):
    needs = {"GET": Ability.COLLECT}

    @documented("download_voided_sheet", CSV)
    def get(self, request: Request, batch_id: int, **path: Any) -> StreamingHttpResponse:
        """A voided sheet, as it was issued."""
        return downloads.sheet_csv(self.study, get_object_or_404(queries.voided_batches(self.study), pk=batch_id))
