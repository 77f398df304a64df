"""Endpoints for creating, designing and launching a study."""

from typing import Any

from drf_spectacular.utils import OpenApiExample
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.engine import Design
from experiments_app.engine.examples import EXAMPLES
from experiments_app.services.keeping import bundles, deletion
from experiments_app.services.planning import drafts
from experiments_app.services.running import batches, simulations
from experiments_app.services.work import jobs

from .base import Endpoint, StudyEndpoint, documented
from .parsers import JSONParser
from .requests import BundleSerializer, ExampleSerializer
from .serializers import StudySerializer, StudySummarySerializer
from .throttles import UploadThrottle

DESIGNS = [OpenApiExample(each.title, each.document, request_only=True) for each in EXAMPLES.values()]


class Studies(Endpoint):
    parser_classes = [JSONParser]

    @documented("list_studies", {200: StudySummarySerializer(many=True)})
    def get(self, request: Request) -> Response:
        """Your studies, the most recently changed first."""
        return Response(StudySummarySerializer(access.studies_of(self.user), many=True).data)

    @documented("create_study", {201: StudySerializer}, Design, examples=DESIGNS)
    def post(self, request: Request) -> Response:
        """Creates a draft from a design."""
        study = drafts.create_study(user=self.user, design=Design.from_dict(request.data))
        return self.describe(study, 201)


class Examples(Endpoint):
    parser_classes = [JSONParser]

    @documented("start_example", {201: StudySerializer}, ExampleSerializer)
    def post(self, request: Request) -> Response:
        """Launches an example study, whose results are simulated."""
        study = simulations.start_example(user=self.user, **self.asked(ExampleSerializer))
        return self.describe(study, 201)


class Bundles(Endpoint):
    parser_classes = [MultiPartParser]
    throttle_classes = [UploadThrottle]

    @documented("import_bundle", {201: StudySerializer}, BundleSerializer)
    def post(self, request: Request) -> Response:
        """Verifies a replication bundle and restores its study, which can then carry on."""
        study = bundles.import_bundle(user=self.user, **self.asked(BundleSerializer))
        return self.describe(study, 201)


class OneStudy(StudyEndpoint):
    needs = {"GET": Ability.FOLLOW, "PUT": Ability.STEER, "DELETE": Ability.MANAGE}

    parser_classes = [JSONParser]

    @documented("get_study", {200: StudySerializer})
    def get(self, request: Request, **path: Any) -> Response:
        """The study's status, design and batches."""
        return Response(StudySerializer(self.study).data)

    @documented("edit_draft", {200: StudySerializer}, Design)
    def put(self, request: Request, **path: Any) -> Response:
        """Replaces a draft's design."""
        drafts.edit_draft(study=self.study, user=self.user, design=Design.from_dict(request.data))
        return self.study_now()

    @documented("delete_draft", {204: None})
    def delete(self, request: Request, **path: Any) -> Response:
        """Deletes a draft."""
        deletion.delete_study(study=self.study)
        return Response(status=204)


class Copy(StudyEndpoint):
    needs = {"POST": Ability.READ}

    @documented("copy_study", {201: StudySerializer})
    def post(self, request: Request, **path: Any) -> Response:
        """Creates a draft with the same design and no seed."""
        return self.describe(drafts.copy_study(study=self.study, user=self.user), 201)


class Launch(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("launch_study", {200: StudySerializer})
    def post(self, request: Request, **path: Any) -> Response:
        """Locks the design and issues batch 1. Launching again changes nothing."""
        batches.launch(study=self.study, user=self.user)
        return self.study_now()


class Retry(StudyEndpoint):
    needs = {"POST": Ability.STEER}

    @documented("retry_analysis", {200: StudySerializer})
    def post(self, request: Request, **path: Any) -> Response:
        """Runs a failed analysis again."""
        jobs.retry(study=self.study, user=self.user)
        return self.study_now()
