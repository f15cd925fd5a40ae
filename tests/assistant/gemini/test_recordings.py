"""Every recorded response of the real service is understood."""

import json
import math
import re

import pytest

from assistant.gemini import Meter, Misconfigured, Unavailable
from assistant.llm import ModelError
from tests.standin import recorded, say

from .conftest import EMBED, MODEL, TTS, asking, results_content, streamed

# For each recording, what its exchanges give: the start of the text, the number of calls, a
# finish other than "stop", or an error.
CHATS = {
    "audio_transcribe_thoughts": ["El sol se ponía"],
    "audio_transcribe_wav": ["Ruby is a programming"],
    "block_prompt_stream": ["blocked"],
    "block_prompt_vertex": ["blocked"],
    "block_safety": ["blocked"],
    "calls_chained_ids_signatures": [1, 1, "A-4417: refund allowed"],
    "calls_parallel": [2, "The weather in Berlin"],
    "calls_parallel_then_chained_gemini3": [3, 1, 1, 1, 1],
    "calls_stream_parallel": [2],
    "calls_stream_signature": [1, "The capital of Mexico"],
    "calls_stream_structured_output": [1, '{\n  "city"'],
    "empty_content_stream": [Unavailable],
    "error_400_bad_key": [Misconfigured],
    "error_401_vertex": [Misconfigured],
    "error_404_model_stream": [Misconfigured],
    "error_429_retry_info": [Unavailable],
    "error_503_overloaded": [Unavailable],
    "error_mid_stream": [Unavailable],
    "malformed_function_call": [Unavailable, 1],
    "max_tokens_no_parts": ["cut"],
    "max_tokens_stream_partial": ["cut"],
    "recitation_stream": ["blocked"],
    "stream_json_array_no_sse": [1, "Alice (age 30)"],
    "stream_last_chunk_no_parts": ["5040"],
    "stream_thoughts_trailing_signature": ["To see yo"],
    "text_plain": ["4"],
    "text_stream": ["The capital of France is Paris."],
    "unexpected_tool_call_mode_none": [Unavailable],
    "vertex_stream_calls_multiturn": [1, "The weather in Berlin", 1, "The weather in Paris"],
    "vertex_thought_and_call": [1, "The current weather"],
}
EMBEDDINGS = {
    "embed_001_768_not_normalised": ("gemini", "gemini-embedding-001", 1),
    "embed_2_batch": ("gemini", EMBED, 2),
    "embed_vertex_embed_content": ("vertex", EMBED, 1),
    "embed_vertex_predict": ("vertex", "gemini-embedding-001", 1),
}
EXCHANGES = [(name, *pair) for name, outcomes in CHATS.items() for pair in enumerate(outcomes)]


def test_no_recording_is_left_out(shared):
    files = list((shared / "gemini" / "recorded").glob("*.json"))
    assert {file.stem for file in files} == {*CHATS, *EMBEDDINGS, "tts_pcm"}
    exchanges = sum(len(json.loads(file.read_bytes())["exchanges"]) for file in files)
    assert exchanges == len(EXCHANGES) + len(EMBEDDINGS) + 1


@pytest.mark.parametrize(("name", "index", "expected"), EXCHANGES)
async def test_a_recorded_answer_is_understood(gemini, standin, name, index, expected):
    response = recorded(name, index)
    standin.script(*[response] * 3)
    try:
        if response.body.startswith(b"data:"):
            *deltas, reply = await streamed(gemini)
            assert "".join(deltas) == reply.text
        else:
            reply = await gemini.generate(MODEL, asking(), Meter())
    except ModelError as error:
        assert isinstance(expected, type) and isinstance(error, expected)
        return
    if isinstance(expected, int):
        assert (reply.finish, len(reply.calls)) == ("stop", expected)
    elif expected in ("blocked", "cut"):
        assert reply.finish == expected
    else:
        assert (reply.finish, reply.text[: len(expected)]) == ("stop", expected)
    signatures = re.findall(r'"thoughtSignature": ?"([^"]+)"', response.body.decode())
    parts = reply.content["parts"]
    assert [part["thoughtSignature"] for part in parts if "thoughtSignature" in part] == signatures


@pytest.mark.parametrize("name", ["calls_stream_signature", "calls_stream_structured_output"])
async def test_recorded_calls_can_be_answered(gemini, standin, name):
    standin.script(recorded(name), say("Mexico."))
    [reply] = await streamed(gemini)
    answer = results_content(reply.calls, [{"output": "Mexico"}])
    body = asking(*asking()["contents"], reply.content, answer)
    assert (await streamed(gemini, body))[-1].text == "Mexico."


async def test_usage_is_the_last_report_and_not_a_sum(gemini, standin):
    standin.script(recorded("text_stream"), recorded("calls_stream_signature"))
    meter = Meter()
    await streamed(gemini, meter=meter)
    assert meter == Meter(prompt=13, output=8)
    await streamed(gemini, meter=meter)
    assert meter == Meter(prompt=13 + 29, output=8 + 10, thoughts=202)


@pytest.mark.parametrize("name", EMBEDDINGS)
async def test_recorded_embeddings_become_unit_vectors(request, standin, name):
    backend, model, count = EMBEDDINGS[name]
    standin.script_embed(recorded(name))
    client, meter = request.getfixturevalue(backend), Meter()
    vectors = await client.embed(model, ["a" * 400] * count, query=False, meter=meter)
    counted = {"embed_2_batch": 4, "embed_vertex_embed_content": 11, "embed_vertex_predict": 4}
    assert meter == Meter(counted.get(name, 100))  # or else estimated
    assert [len(vector) for vector in vectors] == [768] * count
    assert [math.hypot(*vector) for vector in vectors] == pytest.approx([1] * count, abs=1e-5)


async def test_recorded_pcm_becomes_wav(gemini, standin):
    standin.script_tts(recorded("tts_pcm"))
    meter = Meter()
    assert (await gemini.speak(TTS, "Ruby", "Kore", meter)).startswith(b"RIFF")
    assert meter == Meter(prompt=11, output=111)
