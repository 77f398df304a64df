"""Endpoints for the audit trail, notices, archiving, deletion and erasure."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app.access import Ability
from experiments_app.reads import trail
from experiments_app.services.keeping import archiving, deletion, erasure
from experiments_app.services.team import notices

from .base import StudyEndpoint, documented
from .parsers import JSONParser
from .serializers import StudySerializer


class EventSerializer(serializers.Serializer[Any]):
    at = serializers.DateTimeField()
    user = serializers.CharField(allow_null=True, help_text="Null for the product itself, and for a bundle's events.")
    from_bundle = serializers.BooleanField()
    kind = serializers.CharField(allow_blank=True)
    sentence = serializers.CharField()


class TrailSerializer(serializers.Serializer[Any]):
    page = serializers.IntegerField()
    pages = serializers.IntegerField()
    events = EventSerializer(many=True)


class DeletionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="The study's name, as a confirmation.")


class ErasureSerializer(serializers.Serializer[Any]):
    participant = serializers.CharField(help_text="An id on the roster, or an assignment id.")


class ErasedSerializer(serializers.Serializer[Any]):
    placeholder = serializers.CharField(help_text="What sheets and data now show in place of the id.")


class EmailsSerializer(serializers.Serializer[Any]):
    emailed = serializers.BooleanField()


class Events(StudyEndpoint):
    needs = {"GET": Ability.READ}

    @documented("list_events", {200: TrailSerializer}, parameters=[OpenApiParameter("page", int)])
    def get(self, request: Request, **path: Any) -> Response:
        """The audit trail, the latest first, 100 events to a page."""
        page, lines = trail.page(self.study, request.query_params.get("page"))
        return Response(TrailSerializer({"page": page.number, "pages": page.paginator.num_pages, "events": lines}).data)


class Archive(StudyEndpoint):
    needs = {"POST": Ability.MANAGE, "DELETE": Ability.MANAGE}

    @documented("archive_study", {200: StudySerializer})
    def post(self, request: Request, **path: Any) -> Response:
        """Puts the study away. It can be read and downloaded, and not changed."""
        archiving.archive(study=self.study, user=self.user)
        return self.study_now()

    @documented("bring_back_study", {200: StudySerializer})
    def delete(self, request: Request, **path: Any) -> Response:
        """Brings the study back from the archive, without any deadline that has passed."""
        archiving.bring_back(study=self.study, user=self.user)
        return self.study_now()


class Delete(StudyEndpoint):
    needs = {"POST": Ability.MANAGE}
    parser_classes = [JSONParser]

    @documented("delete_study", {204: None}, DeletionSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Deletes the study for good, launched or not. Download its bundle first."""
        deletion.delete_study(study=self.study, **self.asked(DeletionSerializer))
        return Response(status=204)


class Erase(StudyEndpoint):
    needs = {"POST": Ability.MANAGE}
    parser_classes = [JSONParser]

    @documented("erase_participant", {200: ErasedSerializer}, ErasureSerializer)
    def post(self, request: Request, **path: Any) -> Response:
        """Erases one participant's id and carried columns for good. Their treatments and results stay."""
        label = erasure.erase(study=self.study, user=self.user, **self.asked(ErasureSerializer))
        return Response({"placeholder": label})


class Emails(StudyEndpoint):
    needs = {"GET": Ability.FOLLOW, "PUT": Ability.FOLLOW}
    parser_classes = [JSONParser]

    @documented("get_emails", {200: EmailsSerializer})
    def get(self, request: Request, **path: Any) -> Response:
        """Whether you are sent this study's notices."""
        return Response({"emailed": notices.is_emailed(self.study, self.user)})

    @documented("choose_emails", {200: EmailsSerializer}, EmailsSerializer)
    def put(self, request: Request, **path: Any) -> Response:
        """Turns this study's notices on or off, for you alone."""
        notices.choose(study=self.study, user=self.user, **self.asked(EmailsSerializer))
        return self.get(request)
