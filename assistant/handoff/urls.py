"""Where users ask for a person."""

from django.urls import path

from assistant.handoff import views

urlpatterns = [
    path("api/v1/ai/handoff", views.StaffHandoff.as_view()),
    path("public/ai/handoff", views.PublicHandoff.as_view()),
]
