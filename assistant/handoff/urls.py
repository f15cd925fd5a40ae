"""Where users ask for a person."""

from django.urls import path

from assistant.api import handoff

urlpatterns = [
    path("api/v1/ai/handoff", handoff.StaffHandoff.as_view()),
    path("public/ai/handoff", handoff.PublicHandoff.as_view()),
]
