"""An answer's events as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

import orjson
from django.http import StreamingHttpResponse

from assistant.api import bodies
from assistant.events import Answer, Delta, Error, Event, Start, Step

# The headers wait this long for the model, so that a refused key is a 500 and not a broken stream.
HOLD_SECONDS = 1
KEEP_ALIVE_SECONDS = 10
HEADERS = {"Cache-Control": "no-cache, no-store, no-transform", "X-Accel-Buffering": "no"}


def frame(event: Event) -> bytes:
    name = "done" if isinstance(event, Answer) else type(event).__name__.lower()
    # JSON may hold these raw, and some clients would end the line there.
    data = orjson.dumps(event).decode()
    for separator in "\x85\u2028\u2029":
        data = data.replace(separator, f"\\u{ord(separator):04x}")
    return f"event: {name}\ndata: {data}\n\n".encode()


async def respond(events: AsyncIterator[Event]) -> StreamingHttpResponse:
    """Open the stream, or raise what went wrong before there was anything to show."""
    stream = _Stream(events)
    try:
        await stream.ready.wait()
    except asyncio.CancelledError:
        stream.task.cancel()
        raise
    if stream.refusal:
        raise stream.refusal
    return StreamingHttpResponse(stream.frames(), "text/event-stream", headers=HEADERS)


class _Stream:
    """Answers in a task of its own, so that silence can be filled and a backlog sent as one."""

    def __init__(self, events: AsyncIterator[Event]) -> None:
        self.backlog: list[Event] = []
        self.ready = asyncio.Event()
        self.holding = True
        self.refusal: Exception | None = None
        self.timer: asyncio.TimerHandle | None = None
        self.task = asyncio.create_task(self._pump(events))

    async def frames(self) -> AsyncIterator[bytes]:
        try:
            while self.backlog or not self.task.done():
                await self.ready.wait()
                self.ready.clear()
                events, self.backlog = self.backlog, []
                yield b"".join(map(frame, events)) or b": keep-alive\n\n"
        finally:
            self.task.cancel()

    async def _pump(self, events: AsyncIterator[Event]) -> None:
        try:
            async for event in events:
                self._add(event)
        except Exception as error:
            if self.holding:
                self.refusal = error
            else:
                self.backlog.append(Error(str(bodies.explain(error)[1])))
        finally:
            self.ready.set()
            if self.timer:
                self.timer.cancel()

    def _add(self, event: Event) -> None:
        last = self.backlog[-1] if self.backlog else None
        if isinstance(event, Delta) and isinstance(last, Delta):
            self.backlog[-1] = Delta(last.text + event.text)
        else:
            self.backlog.append(event)
        if isinstance(event, Start):
            self.timer = asyncio.get_running_loop().call_later(HOLD_SECONDS, self._tick)
        elif not (self.holding and isinstance(event, Step) and isinstance(last, Start)):
            self.holding = False
            self.ready.set()

    def _tick(self) -> None:
        self.holding = False
        self.ready.set()
        self.timer = asyncio.get_running_loop().call_later(KEEP_ALIVE_SECONDS, self._tick)
