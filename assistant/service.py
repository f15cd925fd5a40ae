"""The process's Gemini client, built from settings."""

from functools import cache

from django.conf import settings

from assistant.gemini import Gemini, Service


@cache
def gemini() -> Gemini:
    service = Service(
        api_key=settings.GEMINI_API_KEY,
        vertex_project=settings.GEMINI_VERTEX_PROJECT,
        vertex_location=settings.GEMINI_VERTEX_LOCATION,
        base_url=settings.GEMINI_BASE_URL,
    )
    return Gemini(service)
