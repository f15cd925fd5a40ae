"""Errors raised before any view: JSON under the API's paths, and a page elsewhere."""

from django.http import HttpRequest, HttpResponse
from django.views import defaults

from assistant.api.errors import error_response

API_PATHS = ("/api/v1/", "/public/")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(API_PATHS):
        return error_response(exception)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(API_PATHS):
        return error_response(exception)
    return defaults.page_not_found(request, exception)
