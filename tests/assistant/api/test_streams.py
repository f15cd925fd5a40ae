"""Streamed answers under silence, load and clients that leave."""

import asyncio
import json
import threading
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from assistant.api import sse
from assistant.models import ToolCall, Turn, Usage
from tests.clients import PUBLIC_STREAM, STREAM, abearer, bearer, events
from tests.servers import eventually
from tests.standin import call, fail, hang, say

both_streams = pytest.mark.parametrize("path", [STREAM, PUBLIC_STREAM])


@both_streams
def test_leaving_cancels_the_model_and_keeps_what_was_shown(server, standin, path):
    standin.script(hang(["So far"]))
    request = {"json": {"message": "Go on for ever"}, "headers": bearer("ana")}
    with httpx.stream("POST", server.url + path, **request) as response:
        assert response.headers["X-Accel-Buffering"] == "no"
        assert any("So far" in line for line in response.iter_lines())
    eventually(lambda: standin.open_streams == 0)
    turn = eventually(Turn.objects.exclude(reply="").first)  # it is first stored with no reply
    assert (turn.status, turn.reply) == ("stopped", "So far")
    assert Usage.objects.first().prompt > 0


@both_streams
async def test_a_silent_model_is_covered_by_keep_alives(staff, standin, monkeypatch, path):
    monkeypatch.setattr(sse, "HOLD_SECONDS", 0.02)
    monkeypatch.setattr(sse, "KEEP_ALIVE_SECONDS", 0.02)
    standin.script(say("Hello.", delay=0.3))
    response = await staff.post(path, json={"message": "Hi"})
    assert ": keep-alive\n\n" in response.text and events(response)[-1][0] == "done"


async def test_200_answers_stream_at_once_on_ten_connections(server, standin):
    release = threading.Event()
    standin.script(*[say(["Wait. ", release, "Done."]) for _ in range(200)])
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    async with httpx.AsyncClient(headers=await abearer("ana"), limits=limits, timeout=60) as client:
        asked = asyncio.gather(
            *(client.post(server.url + STREAM, json={"message": f"Q{i}"}) for i in range(200))
        )
        await asyncio.to_thread(eventually, lambda: standin.open_streams == 200, 60)
        release.set()
        replies = {events(response)[-1][1]["reply"] for response in await asked}
    assert replies == {"Wait. Done."} and await Turn.objects.acount() == 200


def test_a_call_that_the_client_walks_out_on_is_still_recorded(server, standin):
    standin.script_embed(fail(503), hang())
    standin.script(call("search_knowledge", query="meals"))
    body = json.dumps({"message": "Walk out"})
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as client:
        client.request("POST", PUBLIC_STREAM, body, {"Content-Type": "application/json"})
        eventually(lambda: len(standin.embed_requests) == 2)
    assert eventually(ToolCall.objects.first).outcome == "failed"
