"""The calls that Parloir makes, each retried inside one deadline."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Sequence
from itertools import count
from typing import TypeVar

import httpx

from .auth import Auth
from assistant.llm.breaker import Breaker
from .codec import Json, encode
from .embeddings import Batch, batches, vectors_in
from assistant.llm.errors import GeminiError, Transient
from assistant.llm.attempt import Exchange, Order
from assistant.llm.meter import Bill, Meter, estimate_prompt
from .reply import Draft, Reply, Restart
from assistant.llm.retry import ATTEMPTS, pause_or_raise
from .endpoint import Service
from .speech import speech_request, wav_in
from assistant.llm.transport import LoopTransport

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
        self._transport = transport or LoopTransport()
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
        for attempt in count(1):
            shown = False
            try:
                async with Exchange(order) as exchange:
                    draft = Draft(exchange.bill)
                    while not exchange.ended:
                        if text := draft.add(await exchange.events()):
                            shown = True
                            yield text
                    reply = draft.finish(allow_empty=_may_be_empty(body, attempt))
                break
            except Transient as error:
                await pause_or_raise(error, order, self._backoff, attempt)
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
        except* GeminiError as errors:
            raise errors.exceptions[0] from None
        return [vector for task in tasks for vector in task.result()]

    async def _unary(
        self, order: Order, read: Callable[[list[Json], Bill, int], T], attempts: int = ATTEMPTS
    ) -> T:
        attempt = 1
        while True:
            try:
                async with Exchange(order) as exchange:
                    return read(await exchange.whole(), exchange.bill, attempt)
            except Transient as error:
                await pause_or_raise(error, order, self._backoff, attempt, attempts)
            attempt += 1

    def _order(
        self,
        model: str,
        setting: str,
        method: str,
        body: Json,
        patience: float,
        meter: Meter | None = None,
    ) -> Order:
        if model not in self._breakers:
            self._breakers[model] = Breaker(model, self._cooldown)
        payload = encode(body)
        if self.service.vertex_project:
            # The one audio format with no name that both backends take.
            payload = payload.replace(b'"mimeType":"audio/aac"', b'"mimeType":"audio/x-aac"')
        return Order(
            transport=self._transport,
            auth=self._auth,
            breaker=self._breakers[model],
            url=self.service.url(model, method),
            payload=payload,
            meter=meter or Meter(),
            estimate=estimate_prompt(body, len(payload)) if meter else 0,
            model_setting=setting,
            vertex=bool(self.service.vertex_project),
            patience=patience,
            expires=time.monotonic() + self._deadline,
        )


def _may_be_empty(body: Json, attempt: int) -> bool:
    # A model may have nothing to add to a tool's result. Pressing it makes it call the tool again.
    return attempt > 1 and "functionResponse" in body["contents"][-1]["parts"][-1]
