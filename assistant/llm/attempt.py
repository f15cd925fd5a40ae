"""One attempt at a call, under a clock and a breaker, and when to make another."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Self, TypeVar

import httpx

from .breaker import Breaker
from .errors import Misconfigured, ModelError, Rejected, Transient, Unavailable
from .meter import Bill, Meter
from .transport import NETWORK_ERRORS
from .watchdog import Watchdog

T = TypeVar("T")
logger = logging.getLogger(__name__)

ATTEMPTS = 3
LONGEST_BODY = 64 * 2**20  # Bytes: several times the longest speech.
_LONGEST_WAIT = 10  # Seconds. Nobody waits longer for a quota to come back.
_HEADERS = {"content-type": "application/json", "user-agent": "parloir"}


@dataclass(frozen=True)
class Order:
    """What every attempt at one call shares."""

    provider: str  # as messages name it
    client: httpx.AsyncClient
    breaker: Breaker
    url: httpx.URL
    headers: Callable[[], Awaitable[dict[str, str]]]  # with the credentials
    payload: bytes
    refusal: Callable[[int, bytes], ModelError]  # what a status and its body mean
    meter: Meter
    estimate: int  # tokens in the payload
    patience: float  # the longest silence, in seconds
    expires: float  # on the monotonic clock


class Attempt:
    """The request is sent at the first read, and closed on leaving the `async with` block."""

    def __init__(self, order: Order, number: int) -> None:
        order.breaker.admit(self)
        self.order, self.number = order, number
        self.bill = Bill(order.meter, order.estimate)
        self._response: httpx.Response | None = None
        self._chunks: AsyncIterator[bytes] | None = None
        self._received = 0
        self._answered = False
        self._overdue = time.monotonic() + order.patience / 4
        self._watchdog = Watchdog(order.patience, order.expires)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._watchdog.close()
        if not self._answered:
            self._report(error)
        if self._response is not None:
            await self._response.aclose()

    async def read(self) -> bytes:
        """The next piece of the body, which is empty at its end."""
        return await self._in_time(self._read())

    async def read_all(self) -> bytes:
        return await self._in_time(self._read_all())

    def answered(self) -> None:
        """Call this on the first sound event: a status of 200 may still bring an error."""
        if not self._answered:
            self._answered = True
            self.order.breaker.answered()

    async def _read(self) -> bytes:
        if self._chunks is None:
            order = self.order
            headers = _HEADERS | await order.headers()
            request = httpx.Request("POST", order.url, headers=headers, content=order.payload)
            self._response = response = await order.client.send(request, stream=True)
            self._chunks = response.aiter_bytes()
            if response.status_code != 200:
                error = order.refusal(response.status_code, await self._read_all())
                told = response.headers.get("retry-after", "")
                if isinstance(error, Transient) and told.isdecimal():
                    error.wait = max(error.wait, float(told))
                raise error
        chunk = await anext(self._chunks, b"")
        self._received += len(chunk)
        if self._received > LONGEST_BODY:
            raise Unavailable(f"The response of {self.order.provider} does not end.")
        return chunk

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
            raise Transient(f"{self.order.provider} did not answer in time.") from None
        except NETWORK_ERRORS as error:  # Only its name: it can hold the request's headers.
            cause = type(error.__cause__ or error).__name__
            raise Transient(f"The connection to {self.order.provider} failed ({cause}).") from None

    def _report(self, error: BaseException | None) -> None:
        """Account for an attempt that ended before its first event."""
        breaker = self.order.breaker
        if isinstance(error, ModelError):
            self.bill.charge(0)
        if isinstance(error, Misconfigured | Rejected):
            breaker.answered()
        # Callers often give up on a hang before the clock here does.
        elif isinstance(error, Unavailable) or time.monotonic() > self._overdue:
            breaker.failed(self, str(error or ""))
        else:
            breaker.abandoned(self)


async def pause_or_raise(
    error: Transient, order: Order, backoff: float, attempt: int, attempts: int = ATTEMPTS
) -> None:
    # Not tenacity: it leaves cycles behind every call, and collecting them stalls all streams.
    wait = error.wait + backoff * 2**attempt * random.uniform(0.25, 0.5)
    hopeless = order.breaker.refusing or error.wait > _LONGEST_WAIT
    if attempt >= attempts or hopeless or time.monotonic() + wait >= order.expires:
        raise error
    logger.warning("%s Trying again in %.1f s.", error, wait)
    await asyncio.sleep(wait)
