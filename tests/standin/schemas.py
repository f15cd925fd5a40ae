"""Requests checked against Google's discovery schemas, when ../shared holds them."""

import base64
import json
import re
from functools import cache

from .rules import require
from .script import REFERENCE

_REQUESTS = {
    "generateContent": "GenerateContentRequest",
    "streamGenerateContent": "GenerateContentRequest",
    "batchEmbedContents": "BatchEmbedContentsRequest",
    "embedContent": "EmbedContentRequest",
    "predict": "PredictRequest",
}
_TYPES = {
    "any": object,
    "array": list,
    "boolean": bool,
    "integer": int,
    "number": int | float,
    "object": dict,
    "string": str,
}


def check_schema(body, method, vertex):
    if schemas := _schemas("discovery-vertex.json" if vertex else "discovery.json"):
        name = ("GoogleCloudAiplatformV1" if vertex else "") + _REQUESTS[method]
        _check(body, {"$ref": name}, schemas, "request")


@cache
def _schemas(name):
    file = REFERENCE / name
    return json.loads(file.read_bytes())["schemas"] if file.exists() else None


def _check(value, schema, schemas, path):
    schema = schemas.get(schema.get("$ref"), schema)
    if value is None or (schema.get("format") == "int64" and isinstance(value, int)):
        return
    require(isinstance(value, _TYPES[schema["type"]]), f"{path} must be of type {schema['type']}.")
    if "enum" in schema:
        require(value.upper() in map(str.upper, schema["enum"]), f"Invalid value at {path}.")
    elif schema.get("format") == "byte":
        require(_is_base64(value), f"Base64 decoding failed at {path}.")
    elif schema["type"] == "array":
        for index, item in enumerate(value):
            _check(item, schema["items"], schemas, f"{path}[{index}]")
    elif schema["type"] == "object":
        for key, item in value.items():
            name = re.sub(r"_([a-z])", lambda match: match[1].upper(), key)  # Both are taken.
            field = schema.get("properties", {}).get(name, schema.get("additionalProperties"))
            require(field, f'Unknown name "{key}" at {path}.')
            _check(item, field, schemas, f"{path}.{key}")


def _is_base64(text):
    try:
        base64.b64decode(text + "=" * (-len(text) % 4), altchars="-_", validate=True)
    except ValueError:
        return False
    return True
