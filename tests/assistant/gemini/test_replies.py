"""What a response with status 200 becomes."""

import asyncio
import json
import threading
from contextlib import aclosing

import pytest

from assistant.gemini import (
    Meter,
    Restart,
    Unavailable,
    user_content,
)
from assistant.gemini.contents import calls_in, media_part
from tests.assistant.gemini.conftest import model_content
from tests.standin import blocked, call, calls, cut, empty, fail, hang, raw, say

from .conftest import MODEL, asking, results_content, streamed, until

QUESTION = user_content("Who is away?")


def sse(*events):
    return raw("".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events))


def event(*parts, finish=None, **fields):
    return {"candidates": [{"content": {"parts": parts}, "finishReason": finish}], **fields}


async def test_text_arrives_while_the_model_is_still_writing(gemini, standin):
    gate = threading.Event()
    standin.script(say(["Good ", gate, "morning"]))
    stream = gemini.stream(MODEL, asking(), Meter())
    assert await anext(stream) == "Good "
    gate.set()
    delta, reply = [item async for item in stream]
    assert (delta, reply.text, reply.finish) == ("morning", "Good morning", "stop")


async def test_events_of_one_read_make_one_delta(gemini, standin):
    standin.script(sse(event({"text": "a"}), event({"text": "b"}, finish="STOP")))
    assert (await streamed(gemini))[:-1] == ["ab"]


async def test_thoughts_are_hidden_and_every_part_is_kept(gemini, standin):
    parts = [
        {"text": "Hmm.", "thought": True},
        {"text": "Yes.", "thoughtSignature": "b25l"},
        {"text": "", "thoughtSignature": "dHdv"},
    ]
    standin.script(sse(*map(event, parts), event(finish="STOP")))
    delta, reply = await streamed(gemini)
    assert delta == reply.text == "Yes."
    assert reply.content == {"role": "model", "parts": parts}


async def test_calls_from_several_events_are_replayed_as_one_content(gemini, standin):
    first = {"functionCall": {"name": "a", "args": {"n": 1}, "id": "x"}, "thoughtSignature": "b25l"}
    second = {"functionCall": {"name": "b"}}
    standin.script(sse(event(first), event(second), event(finish="STOP")), say("Done."))
    [reply] = await streamed(gemini)
    assert calls_in(json.loads(json.dumps(reply.content))) == reply.calls
    results = results_content(reply.calls, [{"output": [1]}, {"error": "No."}])
    await streamed(gemini, asking(QUESTION, reply.content, results))
    assert [content["parts"] for content in standin.requests[1]["contents"][1:]] == [
        [first, second],
        [
            {"functionResponse": {"name": "a", "response": {"output": [1]}, "id": "x"}},
            {"functionResponse": {"name": "b", "response": {"error": "No."}}},
        ],
    ]


async def test_unstorable_characters_are_cleaned_and_the_content_can_be_resent(gemini, standin):
    standin.script(calls(("a", {"k\0": ["v\ud800", float("inf")]}), text="x\0y\udfff"), say("Ok."))
    delta, reply = await streamed(gemini)
    assert delta == reply.text == "xy\ufffd"
    assert reply.calls[0].args == {"k": ["v\ufffd", None]}
    assert reply.content["parts"][0] == {"text": "x\0y\udfff"}
    body = asking(QUESTION, reply.content, results_content(reply.calls, [{"output": "\ud800"}]))
    assert (await streamed(gemini, body))[-1].text == "Ok."


@pytest.mark.parametrize(
    ("reason", "finish"),
    [("MAX_TOKENS", "cut"), ("OTHER", "cut"), ("BRAND_NEW", "cut"), ("RECITATION", "blocked")],
)
async def test_an_unfinished_answer_is_marked_and_runs_no_tool(gemini, standin, reason, finish):
    standin.script(say(["It sta", {"functionCall": {"name": "a"}}], finish=reason))
    reply = (await streamed(gemini))[-1]
    assert (reply.finish, reply.text, reply.calls) == (finish, "It sta", ())


async def test_a_blocked_answer_is_not_retried(gemini, standin):
    standin.script(blocked())
    assert (await gemini.generate(MODEL, asking(), Meter())).finish == "blocked"
    assert len(standin.requests) == 1


@pytest.mark.parametrize(
    "fault",
    [cut("Half"), say("Half", finish=fail(503)), sse(event({"text": "Half"})), hang("Half")],
    ids=["connection drops", "bare error", "no finish reason", "silence"],
)
async def test_half_an_answer_is_withdrawn_before_the_next_attempt(connect, standin, fault):
    standin.script(fault, say("Whole"))
    *deltas, reply = await streamed(connect(patience=0.5))
    assert deltas == ["Half", Restart(), "Whole"]
    assert reply.text == "Whole"


@pytest.mark.parametrize(
    "fault",
    [
        empty(),
        empty("OTHER"),
        sse(event({"text": "call:api:find{"}, finish="MALFORMED_FUNCTION_CALL")),
        raw("<html>Sign in to the network</html>"),
        raw("[" * 100_000),
        sse({"candidates": "none"}),
        sse(event({"functionCall": 3}, finish="STOP")),
    ],
)
async def test_a_response_with_no_answer_is_retried_and_never_shown(gemini, standin, fault):
    standin.script(fault, say("Hello"), fault, fault, fault)
    assert (await streamed(gemini))[:-1] == ["Hello"]
    with pytest.raises(Unavailable):
        await streamed(gemini)


async def test_the_model_may_have_nothing_to_add_to_a_result(gemini, standin):
    standin.script(call("book"), empty(), empty())
    [asked] = await streamed(gemini)
    body = asking(QUESTION, asked.content, results_content(asked.calls, [{"output": "booked"}]))
    [reply] = await streamed(gemini, body)
    assert (reply.text, reply.finish, len(standin.requests)) == ("", "stop", 3)


async def test_a_caller_can_accept_an_empty_answer_at_once(gemini, standin):
    standin.script(empty())
    assert (await gemini.generate(MODEL, asking(), Meter(), allow_empty=True)).text == ""


async def test_audio_that_was_not_cached_is_counted_apart(gemini, standin):
    heard = [{"modality": "TEXT", "tokenCount": 10}, {"modality": "AUDIO", "tokenCount": 40}]
    usage = {"promptTokenCount": 50, "promptTokensDetails": heard, "cachedContentTokenCount": 15}
    usage["cacheTokensDetails"] = [{"modality": "AUDIO", "tokenCount": 15}]
    standin.script(sse(event({"text": "Hi"}, finish="STOP", usageMetadata=usage)))
    await streamed(gemini, meter=(meter := Meter()))
    assert meter == Meter(50, 1, cached=15, audio=25)


async def test_the_meter_adds_up_attempts_but_not_errors(gemini, standin):
    usage = {"promptTokenCount": 50, "cachedContentTokenCount": 40, "thoughtsTokenCount": 7}
    last = event({"text": "Hi"}, finish="STOP", usageMetadata={"candidatesTokenCount": 3})
    standin.script(
        fail(503), sse(event(usageMetadata=usage)), sse(event(usageMetadata=usage), last)
    )
    meter = Meter()
    await streamed(gemini, asking(QUESTION, model_content("Nobody."), QUESTION), meter)
    assert (meter, meter.total) == (Meter(prompt=100, output=3, thoughts=14, cached=80), 117)


async def test_leaving_a_stream_closes_the_request_and_keeps_the_count(gemini, standin):
    standin.script(hang("Twelve chars"))
    meter = Meter()
    async with aclosing(gemini.stream(MODEL, asking(), meter)) as stream:
        await anext(stream)
    await until(lambda: standin.open_streams == 0)
    assert (meter.prompt, meter.output) == (standin.counters["tokens"], 3)


async def test_cancelling_before_any_answer_closes_the_request_and_estimates(gemini, standin):
    standin.script(hang())
    meter = Meter()
    ten_seconds = media_part("audio/webm", "AAAA" * 13_000)
    task = asyncio.create_task(
        streamed(gemini, asking(user_content("x" * 400, ten_seconds)), meter)
    )
    await until(lambda: standin.requests)
    task.cancel()
    await until(lambda: standin.open_streams == 0)
    assert task.cancelled()
    assert 100 + 320 < meter.total < 550
