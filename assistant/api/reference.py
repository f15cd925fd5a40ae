"""The OpenAPI schema, and the page that shows it from our own static files."""

from functools import cache

from csp.decorators import csp_update
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from assistant.api import openapi  # noqa: F401 (importing it declares the ways to authenticate)


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@require_safe
@csp_update({"style-src": ["'self'", "'unsafe-inline'"]})  # Swagger UI's own style attributes
def page(request: HttpRequest) -> HttpResponse:
    try:
        wanted = request.get_preferred_type(["text/html", "application/json"])
    except ValueError:  # a malformed `Accept`
        wanted = None
    if wanted == "application/json":
        return schema(request)
    return render(request, "api/reference.html")


@cache
def _document() -> bytes:
    with translation.override("en"):
        document = SchemaGenerator().get_schema(public=True)
        return OpenApiJsonRenderer().render(document, renderer_context={})
