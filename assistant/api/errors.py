"""JSON in and out, and errors as DRF shapes them, for the views and the consumer alike."""

import json
import logging
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import orjson
from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.serializers import Serializer

from assistant.gemini import Misconfigured, Rejected, Unavailable

logger = logging.getLogger(__name__)


def validated(request: HttpRequest, shape: type[Serializer]) -> Any:
    # Only JSON, which also makes a browser ask before it posts from another origin.
    if request.content_type != "application/json":
        raise exceptions.UnsupportedMediaType(request.content_type or "")
    try:
        data = orjson.loads(request.body)  # it refuses deep nesting and lone surrogates
    except orjson.JSONDecodeError as error:
        raise exceptions.ParseError(f"JSON parse error - {error}") from None
    del request._body  # DRF's request outlives its answer, and a recording is large
    if data is None:
        raise exceptions.ParseError("JSON parse error - expected an object")
    return _serializer(shape).run_validation(data)


@cache
def _serializer(shape: type[Serializer]) -> Serializer:
    return shape()  # building one costs more than using it, and `run_validation` keeps no state


def dumps(data: Any, option: int = orjson.OPT_NON_STR_KEYS) -> bytes:
    try:
        return orjson.dumps(data, str, option)
    except orjson.JSONEncodeError:  # a model's or a tool's number can be over 64 bits
        return json.dumps(data, default=lambda v: vars(v) if is_dataclass(v) else str(v)).encode()


def json_response(data: Any, status: int = 200) -> HttpResponse:
    response = HttpResponse(dumps(data), "application/json", status)
    response["Cache-Control"] = "no-store"
    return response


def error_response(error: Exception) -> HttpResponse:
    status, detail = explain(error)
    response = json_response(detail if isinstance(detail, dict) else {"detail": detail}, status)
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    return response


def explain(error: Exception) -> tuple[int, Any]:
    """A status and what the client may know. The cause of a fault of ours goes to the log."""
    match error:
        case exceptions.APIException():
            return error.status_code, error.detail
        case Http404():
            return explain(exceptions.NotFound())
        case DisallowedHost():
            logger.warning("Refused a request for a host that is not PARLOIR_URL's.")
            return 400, "This is not the site's address: see PARLOIR_URL."
        case RequestDataTooBig():
            return 413, f"The body is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE} bytes."
        case Misconfigured():
            logger.error("Gemini is not set up correctly: %s", error)
            return 500, _("The assistant is not set up correctly. The server's log says why.")
        case Rejected():
            logger.warning("Gemini rejected a request: %s", error)
            return 400, _("The AI service could not process this request.")
        case Unavailable() | OperationalError():
            logger.warning("Unavailable: %s", error)
            return 503, _("The service is unavailable right now. Please try again in a moment.")
    logger.error("A request failed.", exc_info=error)
    return 500, exceptions.APIException.default_detail
