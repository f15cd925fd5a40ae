"""The routes of voice and translation."""

from django.urls import path

from assistant.voice import views

urlpatterns = [
    path("api/v1/ai/stt", views.Transcribe.as_view()),
    path("api/v1/ai/tts", views.StaffSpeak.as_view()),
    path("api/v1/ai/translate", views.Translate.as_view()),
    path("api/v1/ai/sentences", views.StaffSentences.as_view()),
    path("public/ai/tts", views.PublicSpeak.as_view()),
    path("public/ai/sentences", views.PublicSentences.as_view()),
    path("me/translate", views.translator, name="translate"),
]
