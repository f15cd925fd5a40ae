"""Every route that goes through Django."""

from django.contrib import admin
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from assistant.api import bodies, handlers
from config import apidocs

urlpatterns = [
    path("", include("assistant.urls")),
    path("admin/", admin.site.urls),
    path("api/docs", apidocs.page, name="api-docs"),
    path("api/schema", apidocs.schema, name="api-schema"),
]
handler404 = handlers.not_found


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):  # on a page too, say why, and log what to set
        return bodies.error_response(exception)
    return handlers.bad_request(request, exception)
