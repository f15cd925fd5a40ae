"""The routes of voice and translation."""

from django.urls import path

from assistant.api import voice

urlpatterns = [
    path("api/v1/ai/stt", voice.Transcribe.as_view()),
    path("api/v1/ai/tts", voice.StaffSpeak.as_view()),
    path("api/v1/ai/translate", voice.Translate.as_view()),
    path("api/v1/ai/sentences", voice.StaffSentences.as_view()),
    path("public/ai/tts", voice.PublicSpeak.as_view()),
    path("public/ai/sentences", voice.PublicSentences.as_view()),
    path("me/translate", voice.translator, name="translate"),
]
