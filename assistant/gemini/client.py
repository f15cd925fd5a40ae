"""The calls that Parloir makes, each retried inside one deadline."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Sequence
from typing import TypeVar

import httpx
import stamina

from .auth import Auth
from .breaker import Breaker
from .codec import Json, encode
from .embeddings import Batch, batches, vectors_in
from .errors import GeminiError, Transient
from .exchange import Exchange, Order
from .meter import Bill, Meter, estimate_prompt
from .reply import Draft, Reply, Restart
from .service import Service
from .speech import speech_request, wav_in
from .transport import LoopTransport

T = TypeVar("T")

ATTEMPTS = 3
_LONGEST_WAIT = 10  # Nobody waits longer than this for a quota to come back.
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
        shown = False
        async for attempt in self._attempts(order):
            if shown:
                shown = False
                yield Restart()
            with attempt:
                async with Exchange(order) as exchange:
                    draft = Draft(exchange.bill)
                    while not exchange.ended:
                        if text := draft.add(await exchange.events()):
                            shown = True
                            yield text
                reply = draft.finish(allow_empty=attempt.num > 1 and _ends_on_results(body))
        yield reply

    async def generate(self, model: str, body: Json, meter: Meter) -> Reply:
        def read(events: list[Json], bill: Bill, attempt: int) -> Reply:
            draft = Draft(bill)
            draft.add(events)
            return draft.finish(allow_empty=attempt > 1 and _ends_on_results(body))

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
        async for attempt in self._attempts(order, attempts):
            with attempt:
                async with Exchange(order) as exchange:
                    result = read(await exchange.whole(), exchange.bill, attempt.num)
        return result

    def _attempts(self, order: Order, attempts: int = ATTEMPTS) -> AsyncIterable[stamina.Attempt]:
        backoff = self._backoff / 2

        def wait_after(error: Exception) -> float | bool:
            nonlocal backoff
            if not isinstance(error, Transient) or order.breaker.refusing:
                return False
            backoff *= 2
            wait = error.wait + random.uniform(backoff / 2, backoff)
            worth_it = error.wait <= _LONGEST_WAIT and time.monotonic() + wait < order.expires
            return wait if worth_it else False

        return stamina.retry_context(on=wait_after, attempts=attempts, timeout=None)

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


def _ends_on_results(body: Json) -> bool:
    # A model may have nothing to add to a tool's result. Pressing it makes it call the tool again.
    return "functionResponse" in body["contents"][-1]["parts"][-1]
