"""How many answers are written at once, and for whom."""

import asyncio
import threading
from contextlib import asynccontextmanager

from assistant.api import slots
from tests.clients import CHAT, PUBLIC_CHAT, PUBLIC_STREAM, STREAM, abearer, in_process
from tests.servers import eventually
from tests.standin import say

QUESTION = {"message": "Hello", "history": [{"role": "user", "text": "Hi"}]}


@asynccontextmanager
async def answering(standin, *requests):
    """Keep these answers open for the length of the block."""
    release = threading.Event()
    standin.script(*[say(["One", release, " two"]) for _ in requests])
    answers = asyncio.gather(*(client.post(path, json=QUESTION) for client, path in requests))
    await asyncio.to_thread(eventually, lambda: standin.open_streams == len(requests))
    try:
        yield
    finally:
        release.set()
        assert all(answer.is_success for answer in await answers)
    assert not slots.taken


async def test_answers_past_the_maximum_are_refused_at_every_door(assistant, standin, settings):
    settings.PARLOIR_MAX_STREAMS, settings.CORS_ALLOWED_ORIGINS = 1, ["https://shop.example"]
    client = in_process(headers=await abearer("ana") | {"Origin": "https://shop.example"})
    async with answering(standin, (client, STREAM)):
        for path in (CHAT, STREAM, PUBLIC_CHAT, PUBLIC_STREAM):
            refused = await client.post(path, json=QUESTION)
            assert (refused.status_code, refused.headers["Retry-After"]) == (503, "2")
            assert refused.json() == {"detail": "The assistant is at capacity."}
            assert ("Access-Control-Allow-Origin" in refused.headers) == ("public" in path)
        assert (await client.get("/healthz")).is_success
    assert (await client.post(PUBLIC_STREAM, json=QUESTION)).is_success


async def test_a_fifth_of_the_slots_are_kept_for_staff(staff, visitor, standin, settings):
    settings.PARLOIR_MAX_STREAMS = 5
    async with answering(standin, *[(visitor, PUBLIC_STREAM)] * 4):
        assert (
            await in_process("198.51.100.1").post(PUBLIC_CHAT, json=QUESTION)
        ).status_code == 503
        assert (await staff.post(CHAT, json=QUESTION)).is_success


async def test_one_address_holds_no_more_than_a_minute_s_questions(visitor, standin, settings):
    settings.PARLOIR_RATE_PUBLIC = "720/h"
    async with answering(standin, *[(visitor, PUBLIC_STREAM)] * 12):
        assert (await visitor.post(PUBLIC_STREAM, json=QUESTION)).status_code == 429
        assert (await in_process("203.0.113.6").post(PUBLIC_CHAT, json=QUESTION)).is_success


async def test_a_request_over_its_rate_limit_takes_no_slot(visitor, standin, settings):
    settings.PARLOIR_MAX_STREAMS, settings.PARLOIR_RATE_PUBLIC = 1, "1/d"
    async with answering(standin, (visitor, PUBLIC_STREAM)):
        assert (await visitor.post(PUBLIC_STREAM, json=QUESTION)).status_code == 429
