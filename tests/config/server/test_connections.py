"""Slow requests are dropped, and slow answers are not."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from twisted.internet.testing import StringTransport

from config.server import connections, requests


@pytest.fixture
async def channel(monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.05)
    monkeypatch.setattr(connections, "READ_SECONDS", 0.05)
    monkeypatch.setattr(requests, "SEND_SECONDS", 0.05)
    channel = connections.Channel(SimpleNamespace(server=Mock(), channels=set()))
    channel.factory.server.proxy_forwarded_address_header = None
    channel.factory.server.request_buffer_size = 1024
    transport = StringTransport()
    transport.setTcpNoDelay = Mock()
    channel.makeConnection(transport)
    yield channel
    channel.allow(None)


async def is_dropped(channel, dripping=b""):
    for _ in range(15):
        await asyncio.sleep(0.01)
        if channel.transport.disconnected:
            return True
        channel.dataReceived(dripping)
    return False


async def test_silent_connection_is_dropped(channel):
    assert await is_dropped(channel)


@pytest.mark.parametrize(
    "start", [b"GET /", b"GET / HTTP/1.1\r\nX: ", b"POST / HTTP/1.1\r\nContent-Length: 999\r\n\r\n"]
)
async def test_request_sent_a_byte_at_a_time_is_dropped(channel, start):
    channel.dataReceived(start)
    assert await is_dropped(channel, dripping=b"a")


async def test_slow_answer_keeps_its_connection(channel):
    channel.dataReceived(b"GET / HTTP/1.1\r\n\r\n")
    channel.pauseProducing()
    channel.resumeProducing()
    assert not await is_dropped(channel)


async def test_client_that_stops_reading_is_sent_nothing_more_then_dropped(channel):
    channel.dataReceived(b"GET / HTTP/1.1\r\n\r\n")
    channel.pauseProducing()
    assert not channel.requests[0].writable.is_set()
    assert await is_dropped(channel)
