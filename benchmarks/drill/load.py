"""Clients that keep asking, and a record of what each of them got."""

import asyncio
import itertools
import json
import time
from dataclasses import dataclass
from ipaddress import IPv4Address

import aiohttp

HUNG_SECONDS = 120
_numbers = itertools.count()


@dataclass(frozen=True)
class Result:
    outcome: str  # answered, degraded, refused, failed or hung
    seconds: float
    turn: int | None = None  # set once the server has acknowledged it


def question(site, number=None):
    """Path, headers and body. No two are alike, and one in four is from staff, with tools."""
    number = next(_numbers) if number is None else number
    if number % 4 == 0:
        body = {"message": "Compare the RTT of Camille Martin and Karim Benali"}
        return "/api/v1/ai/chat/stream", {"Authorization": f"Bearer {site.token}"}, body
    visitor = {"X-Forwarded-For": str(IPv4Address("10.0.0.0") + 256 * number)}  # a network each
    return "/public/ai/chat/stream", visitor, {"message": f"What are your opening hours? {number}"}


def session():
    timeout = aiohttp.ClientTimeout(total=HUNG_SECONDS)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout)


async def ask(site, client, number=None):
    path, headers, body = question(site, number)
    started, turn = time.monotonic(), None
    try:
        async with client.post(site.url + path, json=body, headers=headers) as response:
            _, done, data = (await response.read()).rpartition(b"event: done\ndata: ")
        outcome = "refused" if response.status in {429, 503} else "failed"
        if done:
            answer = json.loads(data)
            outcome, turn = "degraded" if answer["degraded"] else "answered", answer["turn"]
    except TimeoutError:
        outcome = "hung"
    except aiohttp.ClientError:
        outcome = "failed"
    return Result(outcome, time.monotonic() - started, turn)


async def chat(site, client, **body):
    """A whole answer, for a colleague of the one who keeps asking."""
    headers = {"Authorization": f"Bearer {site.other_token}"}
    async with client.post(f"{site.url}/api/v1/ai/chat", json=body, headers=headers) as response:
        assert response.status == 200, await response.text()
        return await response.json()


async def until(condition, seconds, what, pause=0.2):
    """Poll while the questions go on. Gives the seconds that it took."""
    started = time.monotonic()
    while not await asyncio.to_thread(condition):
        assert time.monotonic() < started + seconds, f"Waited {seconds} s for {what}."
        await asyncio.sleep(pause)
    return time.monotonic() - started


async def steadily(site, client, rate, until):
    """Start `rate` questions a second, whatever becomes of them, until a task is done."""
    tasks, started = [], time.monotonic()
    while not until.done():
        tasks.append(asyncio.create_task(ask(site, client)))
        await asyncio.sleep(started + len(tasks) / rate - time.monotonic())
    return await asyncio.gather(*tasks)


async def connect(site):
    """A bare connection that has sent a question, and reads nothing unless it is told to."""
    path, headers, body = question(site)
    content = json.dumps(body)
    headers |= {"Host": "localhost", "Content-Type": "application/json"}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    reader, writer = await asyncio.open_connection("127.0.0.1", site.port)
    writer.write(
        f"POST {path} HTTP/1.1\r\n{head}Content-Length: {len(content)}\r\n\r\n{content}".encode()
    )
    return reader, writer


async def leaks(site):
    for _ in range(75):
        if not (held := {name: count for name, count in site.held().items() if count > 0}):
            break
        await asyncio.sleep(0.2)
    return held
