"""The API's routes. `/public/ai/chat/stream` is the consumer's, routed before Django."""

from django.urls import path

from assistant.api import chat

urlpatterns = [
    path("api/v1/ai/chat", chat.StaffChat.as_view()),
    path("api/v1/ai/chat/stream", chat.StaffStream.as_view()),
    path("api/v1/ai/conversations/<uuid:id>", chat.StaffThread.as_view()),
    path("api/v1/knowledge/search", chat.Search.as_view()),
    path("public/ai/chat", chat.PublicChat.as_view()),
    path("public/ai/conversations/<uuid:id>", chat.PublicThread.as_view()),
]
