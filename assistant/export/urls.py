"""Where the export is downloaded."""

from django.urls import path

from assistant.conversations import export

urlpatterns = [path("me/ai/export", export.export, name="export-conversations")]
