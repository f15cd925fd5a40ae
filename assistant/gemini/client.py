"""The calls that Parloir makes, each retried inside one deadline."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import TypeVar

import httpx

from assistant.llm.attempt import ATTEMPTS, Attempt, Order, pause_or_raise
from assistant.llm.breaker import Breaker
from assistant.llm.errors import ModelError, Transient
from assistant.llm.messages import Json, Reply, Restart
from assistant.llm.meter import Bill, Meter
from assistant.llm.transport import LoopTransport

from . import shapes
from .auth import Auth
from .codec import decode, encode
from .contents import estimate_tokens
from .embeddings import Batch, batches, vectors_in
from .endpoint import Service
from .events import EventParser
from .refusals import explain
from .reply import Draft
from .speech import speech_request, wav_in

T = TypeVar("T")

_QUERY_PATIENCE = 3  # A search can go on without its vector.
_EMBEDDINGS_AT_ONCE = 8


class Gemini:
    """One for each process, usable from any event loop. All times are in seconds.

    `deadline` bounds a call with its retries, `patience` a stream's silence, `backoff` the first
    wait between attempts, and `cooldown` the pause between probes in an outage.
    """

    def __init__(
        self,
        service: Service,
        *,
        transport: httpx.AsyncBaseTransport | None = None,
        deadline: float = 90,
        patience: float = 20,
        backoff: float = 0.5,
        cooldown: float = 2,
    ) -> None:
        self.service = service
        # Each attempt keeps its own time.
        self._http = httpx.AsyncClient(transport=transport or LoopTransport(), timeout=None)
        self._auth = Auth(service)
        self._deadline = deadline
        self._patience = patience
        self._backoff = backoff
        self._cooldown = cooldown
        self._breakers: dict[str, Breaker] = {}

    async def stream(
        self, model: str, body: Json, meter: Meter
    ) -> AsyncGenerator[str | Restart | Reply]:
        """Visible text as it comes, then one `Reply`."""
        method = "streamGenerateContent?alt=sse"
        order = self._order(model, "GEMINI_MODEL", method, body, self._patience, meter)
        for number in count(1):
            shown = False
            try:
                async with Attempt(order) as attempt:
                    parser, draft, chunk = EventParser(), Draft(attempt.bill), None
                    while chunk != b"":
                        chunk = await attempt.read()
                        if text := draft.add(_checked(attempt, parser.feed(chunk))):
                            shown = True
                            yield text
                    reply = draft.finish(allow_empty=_may_be_empty(body, number))
                break
            except Transient as error:
                await pause_or_raise(error, order, self._backoff, number)
            if shown:
                yield Restart()
        yield reply

    async def generate(
        self, model: str, body: Json, meter: Meter, *, allow_empty: bool = False
    ) -> Reply:
        """The whole reply at once. With `allow_empty`, saying nothing is an answer."""

        def read(events: list[Json], bill: Bill, attempt: int) -> Reply:
            draft = Draft(bill)
            draft.add(events)
            return draft.finish(allow_empty=allow_empty or _may_be_empty(body, attempt))

        patience = 2 * self._patience  # Nothing comes until the whole answer is written.
        order = self._order(model, "GEMINI_MODEL", "generateContent", body, patience, meter)
        return await self._unary(order, read)

    async def speak(self, model: str, text: str, voice: str, meter: Meter) -> bytes:
        """The text, spoken, as a WAV file."""

        def read(events: list[Json], bill: Bill, attempt: int) -> bytes:
            draft = Draft(bill)
            draft.add(events)
            return wav_in(draft.finish(allow_empty=True))

        body, patience = speech_request(text, voice), 2 * self._patience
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
    ) -> list[list[float]]:
        """A unit vector of 768 dimensions for each text."""
        patience = min(self._patience, _QUERY_PATIENCE) if query else 2 * self._patience
        slots = asyncio.Semaphore(_EMBEDDINGS_AT_ONCE)

        async def send(batch: Batch) -> list[list[float]]:
            async with slots:
                order = self._order(model, "GEMINI_EMBED_MODEL", batch.method, batch.body, patience)
                return await self._unary(
                    order, lambda events, *_: vectors_in(events[0], batch.size), attempts
                )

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
        number = 1
        while True:
            try:
                async with Attempt(order) as attempt:
                    events = _checked(attempt, decode(await attempt.read_all()))
                    return read(events, attempt.bill, number)
            except Transient as error:
                await pause_or_raise(error, order, self._backoff, number, attempts)
            number += 1

    def _order(
        self,
        model: str,
        setting: str,
        method: str,
        body: Json,
        patience: float,
        meter: Meter | None = None,
    ) -> Order:
        def refusal(status: int, body: bytes) -> ModelError:
            error = None
            with suppress(Transient):  # Proxies answer in HTML.
                error = decode(body)[0].get("error")
            return explain(
                status, error, model_setting=setting, vertex=bool(self.service.vertex_project)
            )

        if model not in self._breakers:
            self._breakers[model] = Breaker(model, self._cooldown)
        payload = encode(body)
        if self.service.vertex_project:
            # The one audio format with no name that both backends take.
            payload = payload.replace(b'"mimeType":"audio/aac"', b'"mimeType":"audio/x-aac"')
        return Order(
            provider="Gemini",
            client=self._http,
            credentials=self._auth.headers,
            refusal=refusal,
            breaker=self._breakers[model],
            url=self.service.url(model, method),
            payload=payload,
            meter=meter or Meter(),
            estimate=estimate_tokens(body, len(payload)) if meter else 0,
            patience=patience,
            expires=time.monotonic() + self._deadline,
        )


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
