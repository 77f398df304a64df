"""Endpoints that take a file: results, a roster or a pilot's data."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import access, downloads
from experiments_app.access import Ability
from experiments_app.services.intake import files, own_uploads, pilots, previews, remembering, rosters, uploads

from .base import StudyEndpoint, documented
from .requests import FileSerializer, ReasonSerializer, ResultsFileSerializer
from .serializers import StudySerializer, UploadSerializer
from .throttles import UploadThrottle

UNSAVED: dict[Any, Any] = {(200, "application/json"): OpenApiTypes.OBJECT, (200, "text/csv"): OpenApiTypes.STR}
COUNTS = {201: OpenApiTypes.OBJECT, **UNSAVED}


class FileEndpoint(StudyEndpoint):
    parser_classes = [MultiPartParser]
    throttle_classes = [UploadThrottle]

    def take_file(
        self,
        shape: type[FileSerializer],
        preview: Callable[..., Any],
        require_settled: Callable[..., None],
        store: Callable[..., Any],
        show: Callable[[Any], Any] = lambda counts: {"counts": counts},
        remembered: dict[str, Any] | None = None,
    ) -> HttpResponseBase:
        asked = shape(data=self.request.data)
        asked.is_valid(raise_exception=True)
        file, choices, consent = asked.validated_data["file"], asked.choices(remembered or {}), asked.consent
        content = files.content_of(file)
        if asked.validated_data["problems"]:
            return downloads.problems_csv(self.study, preview(self.study, content, choices).all_problems())
        if asked.validated_data["dry_run"]:
            require_settled(seen := preview(self.study, content, choices), consent)
            return Response({"counts": seen.counts})
        stored = store(
            study=self.study, user=self.user, name=file.name, content=content, choices=choices, consent=consent
        )
        return Response(show(stored), status=201)


class Uploads(FileEndpoint):
    needs = {"GET": Ability.FOLLOW, "POST": Ability.COLLECT}

    @documented("list_uploads", {200: UploadSerializer(many=True)})
    def get(self, request: Request, **path: Any) -> Response:
        """The study's uploads, in order. The field role gets its own."""
        return Response(self.show(own_uploads.visible(self.study, self.user), many=True))

    @documented("upload_results", {201: UploadSerializer, **UNSAVED}, ResultsFileSerializer)
    def post(self, request: Request, **path: Any) -> HttpResponseBase:
        """Stores a file of results, whole or not at all. A batch that then has a result in every row closes."""
        steps = partial(previews.preview, user=self.user), uploads.require_settled, uploads.upload_results
        remembered = remembering.recall(self.study, self.user)
        return self.take_file(ResultsFileSerializer, *steps, show=self.show, remembered=remembered)

    def show(self, stored: Any, many: bool = False) -> Any:
        return UploadSerializer(stored, many=many, context={"can": access.can(self.study)}).data


class Retract(StudyEndpoint):
    needs = {"POST": Ability.COLLECT}

    @documented("retract_upload", {200: StudySerializer}, ReasonSerializer)
    def post(self, request: Request, upload_id: int, **path: Any) -> Response:
        """Stops an upload from counting, from the next decision on. It stays on record.

        The field role may retract its own, until their batch closes.
        """
        own_uploads.retract(study=self.study, user=self.user, upload_id=upload_id, **self.asked(ReasonSerializer))
        return self.study_now()


class Roster(FileEndpoint):
    needs = {"POST": Ability.STEER, "DELETE": Ability.STEER}

    @documented("add_units", COUNTS, FileSerializer)
    def post(self, request: Request, **path: Any) -> HttpResponseBase:
        """Adds a file's new units to the roster. The design's `roster` names the columns."""
        return self.take_file(FileSerializer, rosters.preview_roster, rosters.require_settled, rosters.add_units)

    @documented("remove_roster", {204: None})
    def delete(self, request: Request, **path: Any) -> Response:
        """Empties a draft's roster."""
        rosters.remove_roster(study=self.study, user=self.user)
        return Response(status=204)


class Pilot(FileEndpoint):
    needs = {"POST": Ability.STEER, "DELETE": Ability.STEER}

    @documented("import_pilot", COUNTS, FileSerializer)
    def post(self, request: Request, **path: Any) -> HttpResponseBase:
        """Gives a draft a pilot's data, with a column for each factor and outcome, to inform batch 1."""
        return self.take_file(FileSerializer, pilots.preview_pilot, pilots.require_settled, pilots.import_pilot)

    @documented("remove_pilot", {204: None})
    def delete(self, request: Request, **path: Any) -> Response:
        """Takes a pilot's data out of a draft."""
        pilots.remove_pilot(study=self.study, user=self.user)
        return Response(status=204)
