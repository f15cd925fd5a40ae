"""Waiting clients hear of changes to their hand-offs."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
from asgiref.sync import sync_to_async
from asgiref.testing import ApplicationCommunicator

from assistant.api import slots, watching
from assistant.handoff import news
from assistant.handoff.opening import close
from assistant.models import Handoff
from config.asgi import application
from tests.assistant.handoff.conftest import handed_over

EVENTS = "/public/ai/handoff/events"


@pytest.fixture
async def watch(db, monkeypatch):
    """Opens a stream, and gives a function that waits for its next event."""
    monkeypatch.setattr(news, "POLL_SECONDS", 0.02)

    async def watch(handoff):
        scope = {"type": "http", "method": "GET", "path": EVENTS, "raw_path": EVENTS.encode()}
        scope |= {"query_string": f"key={handoff.watch_key}".encode(), "headers": []}
        client = ApplicationCommunicator(application, scope | {"client": ("203.0.113.5", 1)})
        stack.push_async_callback(client.wait)
        stack.push_async_callback(client.send_input, {"type": "http.disconnect"})
        await client.send_input({"type": "http.request"})
        assert (await client.receive_output(5))["status"] == 200
        await client.receive_output(5)

        async def heard():
            body = (await client.receive_output(5))["body"]
            return json.loads(body[6:]) if body.startswith(b"data: ") else body

        return heard

    async with AsyncExitStack() as stack:
        yield watch
    await asyncio.sleep(0)
    assert not news.listeners


async def test_one_query_tells_every_client_of_a_close_and_a_deletion(watch, monkeypatch):
    handoff, queries, read = await sync_to_async(handed_over)(), [], news._read
    clients = [await watch(handoff) for _ in range(5)]
    assert [(await heard())["open"] for heard in clients] == [True] * 5 and not slots.taken
    monkeypatch.setattr(news, "_read", lambda ids: queries.append(len(ids)) or read(ids))
    await sync_to_async(close)(Handoff.objects.all())
    closed = {"key": handoff.watch_key, "revision": 1, "reply": 0, "open": False}
    assert [await heard() for heard in clients] == [closed] * 5
    await handoff.adelete()
    assert (await clients[0]())["revision"] is None and set(queries) == {5}


async def test_a_stopping_server_lets_its_clients_go(watch):
    heard = await watch(await sync_to_async(handed_over)())
    await heard()
    news.dismiss_all()
    assert [await heard(), await heard()] == [b": keep-alive\n\n", b""]


async def test_a_key_cannot_be_made_up_and_an_address_has_its_share(visitor, watch, monkeypatch):
    handoff = await sync_to_async(handed_over)()
    for key in ("", handoff.pk, f"1{handoff.watch_key}", "é\0"):
        assert (await visitor.get(EVENTS, params={"key": key})).status_code == 404
    monkeypatch.setattr(watching, "MOST_FROM_ONE_ADDRESS", 1)
    await watch(handoff)
    assert (await visitor.get(EVENTS, params={"key": handoff.watch_key})).status_code == 429
