"""The API's routes. Those of the consumers are in `config/asgi.py`, routed before Django."""

from django.urls import path

from assistant.api import attachments, chat, conversations, documents, handoff, reference, voice
from assistant.api.openai import views as openai

TURN = "conversations/<uuid:id>/turns/<int:turn>"

urlpatterns = [
    path("api/docs", reference.page, name="api-docs"),
    path("api/schema", reference.schema, name="api-schema"),
    path("api/v1/ai/attachments", attachments.Attachments.as_view()),
    path("api/v1/ai/attachments/<uuid:id>", attachments.UnsentAttachment.as_view()),
    path("api/v1/ai/chat", chat.Chat.as_view()),
    path("api/v1/ai/chat/stream", chat.ChatStream.as_view()),
    path("api/v1/ai/conversations", conversations.Conversations.as_view()),
    path("api/v1/ai/conversations/delete", conversations.DeleteConversations.as_view()),
    path("api/v1/ai/conversations/<uuid:id>", conversations.StaffThread.as_view()),
    path(f"api/v1/ai/{TURN}", conversations.TurnView.as_view()),
    path(f"api/v1/ai/{TURN}/stop", conversations.Stop.as_view()),
    path("api/v1/ai/feedback", conversations.Feedback.as_view()),
    path("api/v1/ai/handoff", handoff.AskForPerson.as_view()),
    path("api/v1/ai/handoff/close", handoff.BackToAssistant.as_view()),
    path("api/v1/ai/sentences", voice.ReadAloud.as_view()),
    path("api/v1/ai/stt", voice.Transcribe.as_view()),
    path("api/v1/ai/translate", voice.Translate.as_view()),
    path("api/v1/ai/tts", voice.Speak.as_view()),
    path("api/v1/knowledge/documents/<path:key>", documents.PushedDocument.as_view()),
    path("api/v1/knowledge/search", chat.Search.as_view()),
    path("public/ai/chat", chat.PublicChat.as_view()),
    path("public/ai/conversations/<uuid:id>", conversations.PublicThread.as_view()),
    path(f"public/ai/{TURN}", conversations.PublicTurn.as_view()),
    path(f"public/ai/{TURN}/stop", conversations.PublicStop.as_view()),
    path("public/ai/feedback", conversations.PublicFeedback.as_view()),
    path("public/ai/handoff", handoff.PublicAskForPerson.as_view()),
    path("public/ai/handoff/close", handoff.PublicBackToAssistant.as_view()),
    path("public/ai/sentences", voice.PublicReadAloud.as_view()),
    path("public/ai/tts", voice.PublicSpeak.as_view()),
    path("v1/chat/completions", openai.Completions.as_view()),
    path("v1/models", openai.Models.as_view()),
    path("v1/models/<str:slug>", openai.Model.as_view()),
]
