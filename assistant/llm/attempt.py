"""One attempt at a call: an HTTP request and its response, under a clock and a breaker."""

import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self, TypeVar, cast

import httpx

from assistant.gemini.auth import Auth
from .breaker import Breaker
from assistant.gemini.codec import Json, decode
from .errors import GeminiError, Misconfigured, Rejected, Transient, Unavailable
from assistant.gemini.events import EventParser
from .meter import Bill, Meter
from assistant.gemini.refusals import explain
from .transport import NETWORK_ERRORS
from .watchdog import Watchdog

T = TypeVar("T")

_HEADERS = {"content-type": "application/json", "user-agent": "parloir"}


@dataclass(frozen=True)
class Order:
    """What every attempt at one call shares."""

    transport: httpx.AsyncBaseTransport
    auth: Auth
    breaker: Breaker
    url: httpx.URL
    payload: bytes
    meter: Meter
    estimate: int
    model_setting: str
    vertex: bool
    patience: float  # The longest silence, in seconds.
    expires: float  # On the monotonic clock.


class Exchange:
    """The request is sent at the first read, and closed on leaving the `async with` block."""

    def __init__(self, order: Order) -> None:
        order.breaker.admit(self)
        self.bill = Bill(order.meter, order.estimate)
        self._order = order
        self._parser = EventParser()
        self._response: httpx.Response | None = None
        self._chunks: AsyncIterator[bytes] | None = None
        self._answered = False
        self._overdue = time.monotonic() + order.patience / 4
        self._watchdog = Watchdog(order.patience, order.expires)
        self.ended = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._watchdog.close()
        # What reading JSON of the wrong shape raises. Cheaper than validating every event.
        misshapen = isinstance(error, AttributeError | LookupError | TypeError)
        if not self._answered:
            self._report(error)
        if self._response is not None:
            await self._response.aclose()
        if misshapen:
            raise Transient("Gemini's response has an unexpected shape.") from error

    async def events(self) -> list[Json]:
        """The events in the next network read. Call until `ended`."""
        chunk = await self._in_time(self._read())
        self.ended = not chunk
        return self._checked(self._parser.feed(chunk))

    async def whole(self) -> list[Json]:
        """The body of a unary call."""
        return self._checked(decode(await self._in_time(self._read_all())))

    async def _read(self) -> bytes:
        if self._chunks is None:
            order = self._order
            headers = _HEADERS | await order.auth.headers()
            request = httpx.Request("POST", order.url, headers=headers, content=order.payload)
            self._response = response = await order.transport.handle_async_request(request)
            self._chunks = aiter(cast(httpx.AsyncByteStream, response.stream))
            if response.status_code != 200:
                body, error = await self._read_all(), None
                with suppress(Transient):  # Proxies answer in HTML.
                    error = decode(body)[0].get("error")
                raise self._explain(response.status_code, error)
        return await anext(self._chunks, b"")

    async def _read_all(self) -> bytes:
        chunks = []
        while chunk := await self._read():
            chunks.append(chunk)
        return b"".join(chunks)

    async def _in_time(self, step: Awaitable[T]) -> T:
        try:
            with self._watchdog:
                return await step
        except TimeoutError:
            raise Transient("Gemini did not answer in time.") from None
        except NETWORK_ERRORS as error:  # Only its name: it can hold the request's headers.
            cause = type(error.__cause__ or error).__name__
            raise Transient(f"The connection to Gemini failed ({cause}).") from None

    def _checked(self, events: list[Json]) -> list[Json]:
        for event in events:
            if event.get("error"):
                raise self._explain(200, event["error"])
        if events and not self._answered:
            self._answered = True
            self._order.breaker.answered()
        return events

    def _report(self, error: BaseException | None) -> None:
        """Account for an attempt that ended before its first event."""
        breaker = self._order.breaker
        if isinstance(error, GeminiError):
            self.bill.waive()
        if isinstance(error, Misconfigured | Rejected):
            breaker.answered()
        # Callers often give up on a hang before the clock here does.
        elif isinstance(error, Unavailable) or time.monotonic() > self._overdue:
            breaker.failed(self)
        else:
            breaker.abandoned(self)

    def _explain(self, status: int, error: object) -> GeminiError:
        order = self._order
        return explain(status, error, model_setting=order.model_setting, vertex=order.vertex)
