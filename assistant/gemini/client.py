"""The calls that Parloir makes to Gemini."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from assistant.llm.attempt import ATTEMPTS, Attempt, Order
from assistant.llm.client import Client
from assistant.llm.codec import decode, encode
from assistant.llm.errors import ModelError, Transient
from assistant.llm.events import EventParser
from assistant.llm.messages import Json, Reply, Restart
from assistant.llm.meter import Bill, Meter

from . import shapes
from .auth import Auth
from .contents import estimate_tokens
from .embeddings import Batch, batches, tokens_in, vectors_in
from .endpoint import Service
from .refusals import explain
from .reply import Draft
from .speech import speech_request, wav_in

T = TypeVar("T")

_QUERY_PATIENCE = 3  # A search can go on without its vector.
_EMBEDDINGS_AT_ONCE = 8


class Gemini(Client):
    provider = "Gemini"

    def __init__(self, service: Service, **options: Any) -> None:
        super().__init__(**options)
        self.service = service
        self._auth = Auth(service)

    def stream(self, model: str, body: Json, meter: Meter) -> AsyncGenerator[str | Restart | Reply]:
        """Visible text as it comes, then one `Reply`."""
        method = "streamGenerateContent?alt=sse"
        order = self._order(model, "GEMINI_MODEL", method, body, self.patience, meter)
        return self.streamed(order, partial(_Reader, body))

    async def generate(
        self, model: str, body: Json, meter: Meter, *, allow_empty: bool = False
    ) -> Reply:
        """The whole reply at once. With `allow_empty`, saying nothing is an answer."""

        def read(events: list[Json], bill: Bill, attempt: int) -> Reply:
            draft = Draft(bill)
            draft.add(events)
            return draft.finish(allow_empty=allow_empty or _may_be_empty(body, attempt))

        patience = 2 * self.patience  # Nothing comes until the whole answer is written.
        order = self._order(model, "GEMINI_MODEL", "generateContent", body, patience, meter)
        return await self._unary(order, read)

    async def speak(self, model: str, text: str, voice: str, meter: Meter) -> bytes:
        """The text, spoken, as a WAV file."""

        def read(events: list[Json], bill: Bill, attempt: int) -> bytes:
            draft = Draft(bill)
            draft.add(events)
            return wav_in(draft.finish(allow_empty=True))

        body, patience = speech_request(text, voice), 2 * self.patience
        order = self._order(model, "GEMINI_TTS_MODEL", "generateContent", body, patience, meter)
        return await self._unary(order, read)

    async def embed(
        self,
        model: str,
        texts: Sequence[str],
        *,
        query: bool,
        titles: Sequence[str] | None = None,
        attempts: int = ATTEMPTS,
        meter: Meter | None = None,
    ) -> list[list[float]]:
        """A unit vector of 768 dimensions for each text."""
        patience = min(self.patience, _QUERY_PATIENCE) if query else 2 * self.patience
        slots = asyncio.Semaphore(_EMBEDDINGS_AT_ONCE)

        async def send(batch: Batch) -> list[list[float]]:
            def read(events: list[Json], bill: Bill, attempt: int) -> list[list[float]]:
                bill.charge(tokens_in(events[0]) or bill.estimate)
                return vectors_in(events[0], batch.size)

            async with slots:
                order = self._order(
                    model,
                    "GEMINI_EMBED_MODEL",
                    batch.method,
                    batch.body,
                    patience,
                    meter,
                    batch.estimate,
                )
                return await self._unary(order, read, attempts)

        vertex = bool(self.service.vertex_project)
        work = batches(model, texts, titles or [""] * len(texts), query=query, vertex=vertex)
        if len(work) == 1:
            return await send(work[0])
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(send(batch)) for batch in work]
        except* ModelError as errors:
            raise errors.exceptions[0] from None
        return [vector for task in tasks for vector in task.result()]

    async def _unary(
        self, order: Order, read: Callable[[list[Json], Bill, int], T], attempts: int = ATTEMPTS
    ) -> T:
        def parse(attempt: Attempt, body: bytes) -> T:
            return read(_checked(attempt, decode(body)), attempt.bill, attempt.number)

        return await self.whole(order, parse, attempts)

    def _order(
        self,
        model: str,
        setting: str,
        method: str,
        body: Json,
        patience: float,
        meter: Meter | None,
        estimate: int | None = None,
    ) -> Order:
        def refusal(status: int, body: bytes) -> ModelError:
            error = None
            with suppress(Transient):  # Proxies answer in HTML.
                error = decode(body)[0].get("error")
            return explain(
                status, error, model_setting=setting, vertex=bool(self.service.vertex_project)
            )

        payload = encode(body)
        if self.service.vertex_project:
            # The one audio format with no name that both backends take.
            payload = payload.replace(b'"mimeType":"audio/aac"', b'"mimeType":"audio/x-aac"')
        return self.prepare(
            model,
            url=self.service.url(model, method),
            headers=self._auth.headers,
            payload=payload,
            refusal=refusal,
            patience=patience,
            meter=meter,
            estimate=estimate_tokens(body, len(payload)) if estimate is None else estimate,
        )


class _Reader:
    def __init__(self, body: Json, attempt: Attempt) -> None:
        self._body, self._attempt = body, attempt
        self._parser, self._draft = EventParser(), Draft(attempt.bill)

    def feed(self, chunk: bytes) -> str:
        events = self._parser.feed(chunk)
        return "".join(self._draft.add(_checked(self._attempt, [event])) for event in events)

    def finish(self) -> Reply:
        return self._draft.finish(allow_empty=_may_be_empty(self._body, self._attempt.number))


def _checked(attempt: Attempt, events: list[Json]) -> list[Json]:
    for event in events:
        if event.get("error"):
            raise attempt.order.refusal(200, encode(event))
    shapes.check(events)
    if events:
        attempt.answered()
    return events


def _may_be_empty(body: Json, attempt: int) -> bool:
    # A model may have nothing to add to a tool's result. Pressing it makes it call the tool again.
    return attempt > 1 and "functionResponse" in body["contents"][-1]["parts"][-1]
