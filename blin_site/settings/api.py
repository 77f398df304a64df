"""The API and its OpenAPI document."""

from datetime import timedelta

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["knox.auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": [
        "experiments_app.api.parsers.JSONParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "experiments_app.api.negotiation.IgnoreAccept",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "experiments_app.api.errors.as_response",
}
REST_KNOX = {"TOKEN_TTL": timedelta(days=365)}
SPECTACULAR_SETTINGS = {
    "TITLE": "BLiN Field API",
    "DESCRIPTION": (
        "Create a token under [Account](/accounts/), or with `blin token EMAIL`, "
        "and send it as `Authorization: Token …`."
    ),
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",  # the JSON Schema that pydantic writes for the design
    "ENUM_NAME_OVERRIDES": {
        "StudyStatus": "experiments_app.models.Study.Status",
        "BatchStatus": "experiments_app.models.Batch.Status",
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_SETTINGS": {"deepLinking": False, "syntaxHighlight": False},  # a deep link is a link inside a button
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
