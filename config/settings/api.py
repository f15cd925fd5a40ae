"""The REST API, its tokens and its schema."""

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "assistant.api.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_THROTTLE_CLASSES": ["assistant.api.limits.RateThrottle"],
    # Only JSON, which also makes a browser ask before it posts from another origin.
    "DEFAULT_PARSER_CLASSES": ["assistant.api.formats.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "assistant.api.formats.AlwaysJSON",
    "EXCEPTION_HANDLER": "assistant.api.errors.exception_handler",
}
KNOX_TOKEN_MODEL = "knox.AuthToken"  # knox's default, which a foreign key to it needs spelled out
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer", "TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Parloir",
    "DESCRIPTION": (
        "`/api/v1/` takes a session or a token; `/public/` is for visitors. Chat clients use "
        "`POST /v1/chat/completions` and `GET /v1/models` with a token, in OpenAI's schema."
    ),
    "VERSION": "1",
    "ENFORCE_NON_BLANK_FIELDS": True,
    "OAS_VERSION": "3.1.0",
    "POSTPROCESSING_HOOKS": [
        "assistant.api.openapi.add_streams",
        "assistant.api.openapi.add_errors",
    ],
}
