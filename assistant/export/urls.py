"""Where the export is downloaded."""

from django.urls import path

from assistant.export import views

urlpatterns = [path("me/ai/export", views.export, name="export-conversations")]
