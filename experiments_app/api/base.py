"""What the endpoints of one study share."""

from typing import Any, ClassVar, cast

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.exceptions import MethodNotAllowed, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from experiments_app import access
from experiments_app.access import Ability
from experiments_app.models import Study, User

from .serializers import ErrorSerializer, StudySerializer


def documented(name: str, answers: dict[Any, Any], request: Any = None, **more: Any) -> Any:
    refused = OpenApiResponse(ErrorSerializer, description="Refused. Nothing was changed.")
    return extend_schema(operation_id=name, request=request, responses={**answers, "4XX": refused}, **more)


class Endpoint(APIView):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def asked(self, shape: type[Serializer[Any]]) -> dict[str, Any]:
        """The request's fields. One that is misspelt is an error, since ignoring it could change the outcome."""
        fields = shape(data=self.request.data)
        fields.is_valid(raise_exception=True)
        for name in self.request.data:
            if name not in fields.fields:
                raise ValidationError({name: "This call has no such field."})
        return dict(fields.validated_data)

    def describe(self, study: Study, status: int = 200) -> Response:
        """The study as it now is, and as much of it as the user may see."""
        return Response(StudySerializer(access.get_study(self.user, study.pk, Ability.FOLLOW)).data, status=status)


class StudyEndpoint(Endpoint):
    """Finds the study before any handler runs, so that no handler can forget to check who is asking."""

    http_method_names = ["get", "head", "post", "put", "delete"]
    needs: ClassVar[dict[str, Ability]]  # by method; one that is not listed is refused
    study: Study

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.study = access.get_study(request.user, kwargs["study_id"], Ability.FOLLOW)
        method = "GET" if request.method == "HEAD" else str(request.method)
        if method not in self.needs:
            raise MethodNotAllowed(method)
        access.require(self.study, self.needs[method])

    def study_now(self) -> Response:
        return self.describe(self.study)
