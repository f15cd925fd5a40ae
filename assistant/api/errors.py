"""Puts each failure in the API's terms. The cause of a fault of ours goes to the log."""

import errno
import logging
import math
import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import (
    BadRequest,
    DisallowedHost,
    RequestDataTooBig,
    SuspiciousOperation,
)
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views import defaults
from rest_framework import exceptions, views
from rest_framework.response import Response

from assistant.chat import errors as chat
from assistant.chat.replies import NOTICES
from assistant.llm import Misconfigured, Rejected, Unavailable
from assistant.models import Status

logger = logging.getLogger(__name__)

OPENAI_PATH = "/v1/"
STAFF_PATHS = ("/api/v1/", OPENAI_PATH)
API_PATHS = (*STAFF_PATHS, "/public/")
OPENAI_CODES = {401: "invalid_api_key", 413: "request_too_large", 429: "rate_limit_exceeded"}
RETRY_SECONDS = 2
DISK_FULL = "The server's disk is full."
CLOSED = gettext_lazy("This assistant is no longer available. Start a new conversation.")


class Refusal(exceptions.APIException):
    def __init__(self, status: int, detail: Any, wait: int | None = None) -> None:
        super().__init__(detail)
        self.status_code, self.wait = status, wait


def explain(error: Exception, *, staff: bool = False) -> exceptions.APIException:
    """Only `staff` are told that a setting is wrong."""
    match error:
        case exceptions.APIException():
            return error
        case Http404() | chat.NotFound():
            return exceptions.NotFound()
        case chat.Closed():
            return Refusal(410, CLOSED)
        case chat.Mismatch():
            return Refusal(400, {"assistant": [_("This conversation is with another assistant.")]})
        case chat.WrongSite():
            return Refusal(403, f"{error} is not among this assistant's allowed sites.")
        case chat.NotAttached():
            return Refusal(400, {"attachments": [str(error)]})
        case chat.NotPending():
            return Refusal(409, _("This action is no longer waiting for confirmation."))
        case chat.Irreplaceable():
            return Refusal(409, str(error))
        case chat.Repeated():
            detail = _("This question has already been sent.")
            return Refusal(409, {"detail": detail, "conversation": str(error)})
        case chat.TooBusy():
            detail = _("The server is too busy for this action. Nothing was done: confirm again.")
            return Refusal(503, detail, RETRY_SECONDS)
        case chat.Deactivated():
            return Refusal(401, _("You are signed out. Reload the page to sign in."))
        case chat.Unable():
            return Refusal(400, str(error))
        case chat.Capped():
            return exceptions.Throttled(math.ceil(error.seconds), _("The usage limit is reached."))
        case DisallowedHost():
            logger.warning("Refused a request for a host that is not PARLOIR_URL's.")
            return Refusal(400, "This is not the site's address: see PARLOIR_URL.")
        case RequestDataTooBig():
            return Refusal(413, f"The body is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE} bytes.")
        case SuspiciousOperation() | BadRequest():
            return Refusal(400, "The request is malformed, or has too many fields or files.")
        case OSError() if _is_disk_full(error):
            logger.error("A file could not be written: %s", error)
            return Refusal(503, DISK_FULL)
        case Misconfigured():
            logger.error("The model is not set up correctly: %s", error)
            told = _("The assistant is not set up correctly. The server's log says why.")
            return Refusal(500, told if staff else str(NOTICES[Status.UNAVAILABLE]))
        case Rejected():
            logger.warning("The model rejected a request: %s", error)
            return Refusal(400, _("The AI service could not process this request."))
        case Unavailable() | OperationalError():
            logger.warning("Unavailable: %s", error)
            return Refusal(
                503, _("The service is unavailable right now. Please try again in a moment.")
            )
    logger.error("A request failed.", exc_info=error)
    return exceptions.APIException()


def exception_handler(error: Exception, context: dict[str, Any]) -> Response:
    path = context["request"].path if context.get("request") else ""
    response = views.exception_handler(explain(error, staff=path.startswith(STAFF_PATHS)), context)
    assert response is not None
    if path.startswith(OPENAI_PATH):
        response.data = for_openai(response.status_code, response.data)
        if response.status_code == 500:  # each of an SDK's retries would store and spend again
            response["X-Should-Retry"] = "false"
    return response


def for_openai(status: int, details: dict[str, Any]) -> dict[str, Any]:
    """The first of DRF's messages, in OpenAI's shape."""
    field, message = next(iter(details.items()))
    message = message[0] if isinstance(message, list) else message
    param = None if field in ("detail", "non_field_errors") else field
    kind = "rate_limit_error" if status == 429 else "invalid_request_error"
    error = {
        "message": f"{param}: {message}" if param else str(message),
        "type": "server_error" if status >= 500 else kind,
        "param": param,
        "code": OPENAI_CODES.get(status, getattr(message, "code", None)),
    }
    return {"error": error}


def as_response(error: Exception, request: HttpRequest | None = None) -> HttpResponse:
    """The same, outside a DRF view."""
    handled = exception_handler(error, {"request": request})
    response = JsonResponse(handled.data, status=handled.status_code)
    if "Retry-After" in handled:
        response["Retry-After"] = handled["Retry-After"]
    return response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # On a page too, a wrong host is told why, and the log says what to set.
    if request.path.startswith(API_PATHS) or isinstance(exception, DisallowedHost):
        return as_response(exception, request)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(OPENAI_PATH):
        detail = "Only /v1/chat/completions and /v1/models are served here."
        return as_response(exceptions.NotFound(detail), request)
    if request.path.startswith(API_PATHS):
        return as_response(exception)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    # A form's files are copied to disk in the CSRF check, where no view can catch the failure.
    if isinstance(error := sys.exception(), OSError) and _is_disk_full(error):
        return as_response(error, request)
    return defaults.server_error(request)


def _is_disk_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)
