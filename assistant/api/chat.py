"""Asking, and searching."""

import asyncio
from dataclasses import asdict

from django.http import StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from assistant.api import questions, schema, sse
from assistant.api.base import PublicView, View, validated
from assistant.api.fields import AssistantField
from assistant.chat import assistants, retrieval, spend
from assistant.database import visit
from assistant.llm import Meter
from knowledge.access import Access
from knowledge.models import LONGEST_PASSAGE
from knowledge.search.passages import Budget

MOST_HITS = 50


@extend_schema(request=questions.StaffQuestion, responses=schema.ANSWER)
class Chat(View):
    """Ask a question, or answer a confirmation card."""

    async def post(self, request: Request) -> Response:
        events = [event async for event in questions.events(request, self.asker)]
        return Response(asdict(events[-1]))


@extend_schema(request=questions.VisitorQuestion, responses=schema.ANSWER)
class PublicChat(PublicView, Chat):
    """Ask as a visitor. `/public/ai/chat/stream` takes the same body, and answers with events."""


class ChatStream(View):
    """Ask a question, and get the answer as server-sent events."""

    @extend_schema(request=questions.StaffQuestion, responses=schema.EVENTS)
    async def post(self, request: Request) -> StreamingHttpResponse:
        return await sse.respond(questions.events(request, self.asker), staff=True)


class Search(View):
    """The passages that a question finds."""

    class Query(serializers.Serializer):
        query = serializers.CharField(max_length=retrieval.MAX_QUERY)
        limit = serializers.IntegerField(min_value=1, max_value=MOST_HITS, default=4)
        assistant = AssistantField()

    @extend_schema(request=Query, responses=schema.SEARCH)
    async def post(self, request: Request) -> Response:
        asked = validated(request, self.Query)
        budget = Budget(asked["limit"] * LONGEST_PASSAGE, fragments=asked["limit"])
        assistant, access, capped = await visit(self._load, asked.get("assistant") or "")
        meter = Meter()
        try:
            found = await retrieval.find(asked["query"], access, budget, meter, embed=not capped)
        finally:
            if meter.embedded:
                await asyncio.shield(
                    visit(spend.record, self.asker, "", "search", meter, assistant)
                )
        results = [schema.Hit(p.title, p.content, p.url, p.link, p.score) for p in found.passages]
        return Response(asdict(schema.Found(results, found.mode)))

    def _load(self, slug: str) -> tuple[int, Access, bool]:
        setup = assistants.named(self.asker, slug)
        return setup.assistant.pk, setup.access, bool(spend.wait(self.asker))
