"""Connections that cannot be held open by sending or reading slowly."""

import asyncio
import re
from http import HTTPStatus
from typing import Any

from twisted.web import http

from config.server import edge
from config.server.requests import Request

IDLE_SECONDS = 75  # longer than a proxy keeps an idle connection, so that it closes first
READ_SECONDS = 60  # for a client to take what has been written to it
LINGER_SECONDS = 5  # for a client to read a refusal
REQUEST_LINE = re.compile(rb"([A-Z]{1,10}) (/[\w/.-]*)")


class Channel(http.HTTPChannel):
    """Twisted's timeout starts again at each byte. Here each phase has a deadline."""

    requestFactory: Any = Request
    transport: Any

    def __init__(self, factory: "Factory") -> None:
        super().__init__()
        self.factory: Any = factory
        self.writable = asyncio.Event()
        self.writable.set()
        self._deadline: asyncio.TimerHandle | None = None
        self._discarding = False

    def allow(self, seconds: float | None) -> None:
        """Drop the connection if its present phase lasts longer than this."""
        if self._deadline:
            self._deadline.cancel()
        loop = asyncio.get_running_loop()
        self._deadline = (
            loop.call_later(seconds, self.transport.abortConnection) if seconds else None
        )

    def close_when_idle(self) -> None:
        self.persistent = False
        if not self.requests:
            self.loseConnection()

    def refuse(self, status: HTTPStatus, detail: str, method: bytes, path: bytes) -> None:
        """Answer a request that will not reach the application."""
        headers, body = edge.refusal(status, detail, path)
        headers += [edge.identify(), (b"Connection", b"close")]
        self.writeHeaders(b"HTTP/1.1", b"%d" % status, status.phrase.encode(), headers)
        self.write(body)
        edge.record(method.decode(), path, status.value, 0)

    def lineLengthExceeded(self, line: bytes) -> None:
        """Twisted would hang up without a word. Read on, or the client may miss the answer."""
        self._discarding = True
        self.allow(LINGER_SECONDS)
        if self.requests:
            status, part = HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "A header"
        else:
            status, part = HTTPStatus.REQUEST_URI_TOO_LONG, "The address"
        method, path = start.groups() if (start := REQUEST_LINE.match(line)) else (b"-", b"-")
        detail = f"{part} is too long: the limit is {self.MAX_LENGTH // 1024} KiB."
        self.refuse(status, detail, method, path)

    def dataReceived(self, data: bytes) -> None:
        if not self._discarding:
            super().dataReceived(data)

    def connectionMade(self) -> None:
        super().connectionMade()
        self.transport.setTcpNoDelay(True)  # each word of an answer leaves at once
        self.factory.channels.add(self)
        self.allow(IDLE_SECONDS)

    def allContentReceived(self) -> None:
        self.allow(None if self.writable.is_set() else READ_SECONDS)
        super().allContentReceived()

    def requestDone(self, request: Request) -> None:
        self.allow(IDLE_SECONDS)
        super().requestDone(request)

    def pauseProducing(self) -> None:
        super().pauseProducing()
        self.writable.clear()
        self.allow(READ_SECONDS)

    def resumeProducing(self) -> None:
        super().resumeProducing()
        self.writable.set()
        self.allow(None if self._handlingRequest else IDLE_SECONDS)

    def connectionLost(self, reason: Any = None) -> None:
        super().connectionLost(reason)
        self.factory.channels.discard(self)
        self.writable.set()
        self.allow(None)


class Factory(http.HTTPFactory):
    def __init__(self, server: object) -> None:
        super().__init__()
        self.server = server
        self.channels: set[Channel] = set()

    def buildProtocol(self, address: object) -> Any:
        return Channel(self)

    def log(self, request: Any) -> None:
        """The access log is written by `edge.py`."""
