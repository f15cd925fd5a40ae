"""Askers that cost next to nothing, since they share two cores with what they measure."""

import asyncio
import json
import time
from dataclasses import dataclass

PATIENCE = 30


@dataclass(frozen=True)
class Timing:
    first_word: float
    end: float


class _Asker(asyncio.Protocol):
    def __init__(self):
        self.first_word, self.received = None, b""
        self.closed = asyncio.get_running_loop().create_future()

    def data_received(self, data):
        self.received += data
        if self.first_word is None and b"event: delta" in self.received:
            self.first_word = time.perf_counter()

    def connection_lost(self, error):
        if not self.closed.done():
            self.closed.set_result(time.perf_counter())


async def ask(port, message, expected, token=None):
    """Time one streamed answer. One that is wrong, degraded or missing takes for ever."""
    body = json.dumps({"message": message, "lang": "en"}).encode()
    head = [
        f"POST {'/api/v1' if token else '/public'}/ai/chat/stream HTTP/1.1",
        "Host: localhost",
        "Connection: close",
        "Content-Type: application/json",
        f"Content-Length: {len(body)}",
        *([f"Authorization: Bearer {token}"] if token else []),
    ]
    started = time.perf_counter()
    loop = asyncio.get_running_loop()
    transport, asker = await loop.create_connection(_Asker, "127.0.0.1", port)
    transport.write("\r\n".join([*head, "", ""]).encode() + body)
    await asyncio.wait([asker.closed], timeout=PATIENCE)
    transport.abort()
    done = asker.received.partition(b"event: done")[2].partition(b'"html"')
    if not (asker.closed.done() and expected in done[0] and b'"degraded":false' in done[2]):
        return Timing(float("inf"), float("inf"))
    return Timing(asker.first_word - started, asker.closed.result() - started)


async def steadily(asking, rate, seconds):
    """Start `rate` askers a second, whether or not the earlier ones have been answered."""
    started, tasks = time.perf_counter(), []
    for n in range(round(rate * seconds)):
        await asyncio.sleep(started + n / rate - time.perf_counter())
        tasks.append(asyncio.create_task(asking()))
    return await asyncio.gather(*tasks)


async def in_turn(asking, askers, times):
    """Askers who start 50 ms apart, and ask again as soon as they are answered."""

    async def asker(n):
        await asyncio.sleep(n / 20)
        return [await asking() for _ in range(times)]

    return [timing for each in await asyncio.gather(*map(asker, range(askers))) for timing in each]
