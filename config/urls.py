"""Every route that goes through Django."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("", include("assistant.api.urls")),
    path("", include("assistant.pages.urls")),
    path("", include("assistant.widget.urls")),
    path("", include("knowledge.pages.urls")),
    path("admin/", admin.site.urls),
]
handler400 = "assistant.api.errors.bad_request"
handler404 = "assistant.api.errors.not_found"
handler500 = "assistant.api.errors.server_error"
