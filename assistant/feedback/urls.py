"""Where ratings are sent."""

from django.urls import path

from assistant.api import conversations

urlpatterns = [
    path("api/v1/ai/feedback", conversations.StaffFeedback.as_view()),
    path("public/ai/feedback", conversations.PublicFeedback.as_view()),
]
