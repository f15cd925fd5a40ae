"""The API's routes. `/public/ai/chat/stream` is the consumer's, routed before Django."""

from django.urls import path

from assistant.api import views

urlpatterns = [
    path("api/v1/ai/chat", views.StaffChat.as_view()),
    path("api/v1/ai/chat/stream", views.StaffStream.as_view()),
    path("api/v1/ai/conversations/<uuid:id>", views.StaffThread.as_view()),
    path("api/v1/knowledge/search", views.Search.as_view()),
    path("public/ai/chat", views.PublicChat.as_view()),
    path("public/ai/conversations/<uuid:id>", views.PublicThread.as_view()),
]
