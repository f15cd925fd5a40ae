"""Chat, stored conversations and search."""

from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from assistant.conversations import threads
from assistant.chat import retrieval
from assistant.api import limits, questions, schema, sse
from assistant.api.base import PublicView, StaffView, View
from assistant.api.errors import json_response
from assistant.database import visit
from assistant.models import Conversation
from knowledge.models import Audience


class Chat(View):
    async def post(self, request: Request) -> HttpResponse:
        events = [event async for event in questions.ask(request._request, self.asker)]
        return json_response(events[-1])


@extend_schema(request=questions.StaffQuestion, responses=schema.ANSWER)
class StaffChat(Chat, StaffView):
    """Ask a question, or answer a confirmation card."""


@extend_schema(request=questions.VisitorQuestion, responses=schema.ANSWER)
class PublicChat(Chat, PublicView):
    """Ask as a visitor. `/public/ai/chat/stream` takes the same body, and answers with events."""


class StaffStream(StaffView):
    """Ask a question, and get the answer as server-sent events."""

    @extend_schema(request=questions.StaffQuestion, responses=schema.EVENTS)
    async def post(self, request: Request) -> StreamingHttpResponse:
        return await sse.respond(questions.ask(request._request, self.asker))


class Thread(View):
    def find(self, id: UUID) -> Conversation:
        return get_object_or_404(threads.owned(self.asker.user), pk=id)

    @extend_schema(responses=schema.THREAD)
    async def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(await visit(lambda: threads.thread(self.find(id))))


class StaffThread(Thread, StaffView):
    """One of the user's conversations."""

    @extend_schema(responses={204: None})
    async def delete(self, request: Request, id: UUID) -> HttpResponse:
        await visit(lambda: self.find(id).delete())
        return HttpResponse(status=204)


class PublicThread(Thread, PublicView):
    """A visitor's conversation."""

    limit = limits.Limit("public-thread", "60/m")  # the widget reads it on every page


class Search(StaffView):
    """The passages that a question finds."""

    class Query(serializers.Serializer):
        query = serializers.CharField(max_length=retrieval.MAX_QUERY)

    @extend_schema(request=Query, responses=schema.SEARCH)
    async def post(self, request: Request) -> HttpResponse:
        found = await retrieval.find(self.valid(self.Query)["query"], Audience.STAFF)
        results = [schema.Result(p.title, p.content, p.url, p.score) for p in found.passages]
        return json_response(schema.Found(results, found.mode))
