"""What the OpenAPI schema cannot learn from the views."""

from typing import Any

from drf_spectacular.authentication import SessionScheme
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiResponse

from assistant.api.errors import OPENAI_PATH, STAFF_PATHS
from assistant.api.watching import MOST_KEYS

Json = dict[str, Any]

ERRORS = {
    "400": "Invalid request. The body names the field at fault.",
    "401": "No valid token or session.",
    "403": "Not allowed: no CSRF token, a site that is not listed, or text that is not signed.",
    "404": "No such conversation or assistant, or not one for this caller.",
    "409": "The approval is no longer pending, the turn cannot be replaced, or the key is used.",
    "410": "The conversation's assistant is no longer open to the caller.",
    "413": "The body is over 1 MiB.",
    "414": "The address is over 16 KiB.",
    "415": "The body is not JSON.",
    "429": "A rate limit or daily cap is reached. See Retry-After.",
    "500": "The provider's key is missing or refused, or the model is unknown.",
    "503": "The server is at capacity, or the database or a speech service is away.",
}
ERROR = {"type": "object", "properties": {"detail": {"type": "string"}}}
OPENAI_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["message", "type", "param", "code"],
            "properties": {
                **{name: {"type": "string"} for name in ("message", "type")},
                **{name: {"type": ["string", "null"]} for name in ("param", "code")},
            },
        }
    },
}
EVENT = {
    "type": "object",
    "description": "One event. The last is `done`, whose data is the answer, or `error`.",
    "properties": {
        "event": {
            "enum": ["start", "transcript", "delta", "reset", "step", "sentence", "done", "error"]
        },
        "data": {"type": "string", "contentMediaType": "application/json"},
    },
}
CHANGE = {
    "type": "object",
    "description": "One event. Its data has the `key`, the `revision`, `reply` and `open`.",
    "properties": {"data": {"type": "string", "contentMediaType": "application/json"}},
}
KEYS = {
    "name": "key",
    "in": "query",
    "required": True,
    "description": "A conversation's `team.watch`, which is the only credential needed.",
    "schema": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_KEYS},
}


class Bearer(OpenApiAuthenticationExtension):
    target_class = "assistant.api.authentication.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Cookie(SessionScheme):
    name = "session"
    priority = 1


def error_response(description: str) -> OpenApiResponse:
    """For a view whose error means more than `ERRORS` says."""
    return OpenApiResponse({"$ref": "#/components/schemas/Error"}, description)


def add_streams(result: Json, **kwargs: Any) -> Json:
    """Describe the events, and add the Channels routes, which the generator cannot see."""
    paths = result["paths"]
    responses = paths["/api/v1/ai/chat/stream"]["post"]["responses"]
    responses["200"]["content"] = {"text/event-stream": {"schema": EVENT}}
    operation = paths["/public/ai/chat"]["post"] | {
        "operationId": "public_ai_chat_stream_create",
        "description": "Ask as a visitor, and get the answer as server-sent events.",
        "responses": dict(responses),
    }
    paths["/public/ai/chat/stream"] = {"post": operation}
    for door in ("api/v1", "public"):
        paths[f"/{door}/ai/handoff/events"] = {"get": _watching(door.partition("/")[0])}
    result["paths"] = dict(sorted(paths.items()))
    return result


def _watching(tag: str) -> Json:
    stream = {"description": "", "content": {"text/event-stream": {"schema": CHANGE}}}
    return {
        "operationId": f"{tag}_handoff_events",
        "description": "Hear when a hand-off changes, as server-sent events.",
        "tags": [tag],
        "parameters": [KEYS],
        "responses": {"200": stream},
    }


def add_errors(result: Json, **kwargs: Any) -> Json:
    result["components"]["schemas"] |= {"Error": ERROR, "OpenAIError": OPENAI_ERROR}
    for path, operations in result["paths"].items():
        shape = "OpenAIError" if path.startswith(OPENAI_PATH) else "Error"
        content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{shape}"}}}
        for method, operation in operations.items():
            applies = {
                "401": path.startswith(STAFF_PATHS) and "security" in operation,
                **dict.fromkeys(["409", "410"], "/ai/chat" in path),
                **dict.fromkeys(["400", "413", "415"], method in {"post", "patch"}),
                **({"400": True} if path.endswith("/conversations") else {}),  # its query
            }
            for status, description in ERRORS.items():
                if applies.get(status, True):
                    response = {"description": description, "content": content}
                    operation["responses"].setdefault(status, response)
    return result
