"""Every route that goes through Django."""

from django.contrib import admin
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from assistant.api import errors, handlers
from assistant.api import reference

urlpatterns = [
    path("", include("assistant.urls")),
    path("admin/", admin.site.urls),
    path("api/docs", reference.page, name="api-docs"),
    path("api/schema", reference.schema, name="api-schema"),
]
handler404 = handlers.not_found


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):  # on a page too, say why, and log what to set
        return errors.error_response(exception)
    return handlers.bad_request(request, exception)
