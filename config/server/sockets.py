"""uvloop's own sockets under daphne's HTTP.

Twisted's would ask the loop for leave to write each word of an answer: three more system calls.
"""

import asyncio
from collections.abc import Iterable
from typing import Any

from twisted.internet.address import IPv4Address
from twisted.internet.interfaces import IPushProducer
from twisted.internet.protocol import connectionDone
from twisted.web.http import HTTPChannel
from zope.interface import classImplements


class Socket(asyncio.Protocol):
    """A protocol to asyncio, and a transport to Twisted."""

    transport: Any

    def __init__(self, channel: HTTPChannel) -> None:
        self.channel = channel

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.channel.makeConnection(self)

    def data_received(self, data: bytes) -> None:
        self.channel.dataReceived(data)

    def pause_writing(self) -> None:
        self.channel.pauseProducing()

    def resume_writing(self) -> None:
        self.channel.resumeProducing()

    def connection_lost(self, error: Exception | None) -> None:
        self.channel.connectionLost(connectionDone)
        del self.channel  # or the pair would wait for a garbage collection

    @property
    def disconnecting(self) -> bool:
        return self.transport.is_closing()

    def write(self, data: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(data)

    def writeSequence(self, pieces: Iterable[bytes]) -> None:
        self.write(b"".join(pieces))

    def loseConnection(self) -> None:
        self.transport.close()

    def abortConnection(self) -> None:
        self.transport.abort()

    def pauseProducing(self) -> None:
        if not self.transport.is_closing():
            self.transport.pause_reading()

    def resumeProducing(self) -> None:
        if not self.transport.is_closing():
            self.transport.resume_reading()

    def registerProducer(self, channel: HTTPChannel, streaming: bool) -> None:
        """The channel is always the one that is told to pause."""

    def unregisterProducer(self) -> None:
        pass

    def getPeer(self) -> IPv4Address:
        return self._address("peername")

    def getHost(self) -> IPv4Address:
        return self._address("sockname")

    def _address(self, end: str) -> IPv4Address:
        # Daphne reads the host and the port alone, whatever the family.
        host, port, *_ = self.transport.get_extra_info(end) or ("0.0.0.0", 0)
        return IPv4Address("TCP", host, port)


classImplements(Socket, IPushProducer)
