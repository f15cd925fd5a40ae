"""Where ratings are sent."""

from django.urls import path

from assistant.feedback import views

urlpatterns = [
    path("api/v1/ai/feedback", views.StaffFeedback.as_view()),
    path("public/ai/feedback", views.PublicFeedback.as_view()),
]
