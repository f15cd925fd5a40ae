"""Askers that cost next to nothing, since they share two cores with what they measure."""

import asyncio
import socket
import time
from dataclasses import dataclass
from math import inf

import orjson

PATIENCE = 30


@dataclass(frozen=True)
class Timing:
    first_word: float
    end: float


@dataclass(frozen=True)
class Door:
    """Where Parloir, or a peer in its server, streams an answer."""

    port: int
    path: str
    token: str = ""
    signature: bytes = b""  # What ends a peer's reply, lest Parloir be measured in its place.
    word = b"event: delta"

    def body(self, message):
        return {"message": message, "lang": "en"}

    def is_right(self, received, expected):
        reply, _, rest = received.partition(b"event: done")[2].partition(b'"html"')
        return expected in reply and self.signature in reply and b'"degraded":false' in rest


class _Asker(asyncio.Protocol):
    def __init__(self, word, alarm):
        self.word, self.alarm, self.received = word, alarm, bytearray()
        self.started, self.first_word = time.perf_counter(), None
        self.closed = asyncio.get_running_loop().create_future()

    def connection_made(self, transport):
        self.socket = transport.get_extra_info("socket")

    def data_received(self, data):
        self.received += data
        if self.first_word is None and self.word in self.received:
            self.first_word = time.perf_counter() - self.started
            # The kernel keeps the other chunks, and wakes us once more, at the end.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, 2**15)
            self.alarm.cancel()

    def connection_lost(self, error):
        self.closed.set_result(time.perf_counter() - self.started)


async def ask(door, message, expected, due=PATIENCE, overdue=lambda: None):
    """Time one streamed answer. One that is wrong, degraded or missing takes for ever.

    `overdue` is called if the first word has not come after `due` seconds.
    """
    body = orjson.dumps(door.body(message))
    head = [
        f"POST {door.path} HTTP/1.1",
        "Host: localhost",
        "Connection: close",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        *([f"Authorization: Bearer {door.token}"] if door.token else []),
    ]
    loop = asyncio.get_running_loop()
    asker = _Asker(door.word, loop.call_later(due, overdue))
    transport, _ = await loop.create_connection(lambda: asker, "127.0.0.1", door.port)
    transport.write("\r\n".join([*head, "", ""]).encode() + body)
    giving_up = loop.call_later(PATIENCE, transport.abort)
    end = await asker.closed
    giving_up.cancel()
    if asker.first_word and door.is_right(asker.received, expected):
        return Timing(asker.first_word, end)
    return Timing(inf, inf)


async def steadily(asking, rate, seconds, until=lambda: False):
    """Start `rate` askers a second, whether or not the earlier ones have been answered."""
    started, tasks = time.perf_counter(), []
    while len(tasks) < round(rate * seconds) and not until():
        await asyncio.sleep(started + len(tasks) / rate - time.perf_counter())
        tasks.append(asyncio.create_task(asking()))
    return await asyncio.gather(*tasks)


async def in_turn(asking, askers, times):
    """Askers who start 50 ms apart, and ask again as soon as they are answered."""

    async def asker(n):
        await asyncio.sleep(n / 20)
        return [await asking() for _ in range(times)]

    return [timing for each in await asyncio.gather(*map(asker, range(askers))) for timing in each]
