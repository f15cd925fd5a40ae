"""Channels consumers, which need no thread, and the busiest door: `/public/ai/chat/stream`."""

import asyncio
from io import BytesIO
from typing import Any

from channels.exceptions import StopConsumer
from channels.generic.http import AsyncHttpConsumer
from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.core.exceptions import BadRequest
from django.core.handlers.asgi import ASGIRequest
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.utils import translation
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request

from assistant.accounts.addresses import client_address
from assistant.api import errors, limits, origins, questions, sse
from assistant.api.fields import accepted_language
from assistant.api.formats import JSONParser
from assistant.chat.question import Asker
from assistant.database import visit
from prompts import languages


async def _respond(request: HttpRequest) -> HttpResponseBase:
    translation.activate(languages.locale(accepted_language(request)))
    try:
        request.get_host()
        asker = Asker(None, client_address(request), origins.site_of(request))
        if settings.REDIS_URL:  # a count over the network must not hold up other streams
            await asyncio.to_thread(limits.PUBLIC.count, request, asker)
        else:
            limits.PUBLIC.count(request, asker)
        if request.method != "POST":
            raise MethodNotAllowed(str(request.method))
        return await sse.respond(questions.events(Request(request, [JSONParser()]), asker))
    except Exception as error:
        response = errors.as_response(error)
        response["Allow"] = "POST, OPTIONS"
        return response


_respond_with_cors: Any = CorsMiddleware(_respond)


class Stream(AsyncHttpConsumer):
    task: asyncio.Task[None] | None = None

    async def respond(self, request: HttpRequest) -> HttpResponseBase:
        raise NotImplementedError

    async def dispatch(self, message: dict[str, Any]) -> None:
        """Answer in a task: Channels' own dispatch would not see the visitor leave."""
        if message["type"] == "http.disconnect":
            if self.task:
                self.task.cancel()
            raise StopConsumer()
        if sum(map(len, self.body)) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self.body.append(message.get("body", b""))
        if not message.get("more_body"):
            self.task = asyncio.create_task(self.handle(b"".join(self.body)))
            self.body.clear()

    async def handle(self, body: bytes) -> None:
        response: HttpResponseBase
        try:
            request = ASGIRequest(self.scope, BytesIO(body))
        except ValueError:  # a header or a query that cannot be decoded
            response = errors.as_response(BadRequest())
        else:
            response = await self.respond(request)
        response["X-Content-Type-Options"] = "nosniff"
        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        await self.send_headers(status=response.status_code, headers=headers)
        if isinstance(response, StreamingHttpResponse):
            async for frames in response.streaming_content:  # type: ignore[union-attr]
                await self.base_send(
                    {"type": "http.response.body", "body": frames, "more_body": True}
                )
        await self.send_body(response.content if isinstance(response, HttpResponse) else b"")


class PublicStream(Stream):
    async def respond(self, request: HttpRequest) -> HttpResponseBase:
        try:
            if origins.needs_query(request):  # CORS will ask on the event loop
                await visit(origins.site_of, request)
            return await _respond_with_cors(request)
        except OperationalError as error:
            return errors.as_response(error)
