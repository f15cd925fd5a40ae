"""The assistant's routes, gathered from its features."""

from django.urls import include, path

urlpatterns = [
    path("", include(f"assistant.{feature}.urls"))
    for feature in ("api", "pages", "widget", "voice", "feedback", "handoff", "export")
]
