"""What is sent, what a refusal means, and how a request is changed to suit the server."""

import base64
import io
import struct
import wave

import httpx
import pytest

from assistant.llm import Audio, Message, Meter, Misconfigured, Rejected, Text, Unavailable
from assistant.llm.messages import Image
from assistant.llm.openai import model as models
from tests.assistant.llm.openai.conftest import asking, streamed
from tests.servers import free_port
from tests.standin import audio, embedding, hang, raw, say, tone
from tests.standin.openai import deltas, error

PICTURE = Message("user", [Text("What is this?"), Image("image/png", "AAAA" * 9000)])


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("tools", error(400, "library/smol:latest does not support tools")),
        ("tools", error(400, '"auto" tool choice requires --enable-auto-tool-choice')),
        ("tools", error(500, "tools param requires --jinja flag")),
        ("tools", error(404, "No endpoints found that support tool use.")),
        ("tools", error(400, "Function calling is not enabled for this model")),
        ("tool_choice", error(400, "tool_choice 'required' is not available")),
        ("stream_options", raw({"detail": [{"loc": ["body", "stream_options"]}]}, 422)),
    ],
)
async def test_a_refused_field_is_left_out_from_then_on(model, standin, field, refusal):
    standin.script(refusal, say("One."), say("Two."))
    replies = [await model.generate(asking(must_call=True), Meter()) for _ in range(2)]
    assert [field in body for body in standin.requests] == [True, False, False]
    assert [reply.tools_refused for reply in replies] == [field == "tools"] * 2


async def test_a_refused_field_is_tried_again_later(model, standin, monkeypatch):
    standin.script(error(400, "does not support tools"), say("One."), say("Two."))
    await streamed(model)
    monkeypatch.setattr(models, "MEMORY", 0)
    assert not (await model.generate(asking(), Meter())).tools_refused


async def test_an_error_that_quotes_the_question_does_not_turn_tools_off(model, standin):
    standin.script(*[error(400, "Bad input: 'it does not support tools'")] * 2, say("Fine."))
    with pytest.raises(Rejected):
        await streamed(model)
    await streamed(model)
    assert "tools" in standin.requests[-1]


async def test_without_a_system_role_the_prompt_opens_the_first_message(model, standin):
    standin.script(error(400, "System role not supported"), say("Yes."))
    await streamed(model)
    assert standin.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello?"}]


async def test_a_picture_is_sent_and_a_blind_model_is_known_for_one(model, standin):
    standin.script(deltas("A cat."), error(500, "image input is not supported"))
    await streamed(model, asking(PICTURE), meter := Meter())
    sent = standin.requests[0]["messages"][1]["content"][1]
    assert sent["image_url"]["url"].startswith("data:image/png;base64,AAAA")
    assert model.sees_images and meter.prompt < 2000
    with pytest.raises(Rejected, match="images"):
        await streamed(model, asking(PICTURE))
    assert not model.sees_images


async def test_a_wrong_setting_is_named(connect, standin):
    for wrong, kind, setting in [
        ({"key": "wrong"}, Misconfigured, "check OPENAI_API_KEY"),
        ({"key": ""}, Misconfigured, "check OPENAI_API_KEY"),
        ({"key": "clé"}, Misconfigured, "OPENAI_API_KEY"),
        ({"name": "lama"}, Misconfigured, "check OPENAI_MODEL"),
        ({"url": standin.url}, Misconfigured, "OPENAI_BASE_URL includes /v1"),
        ({"url": "http:///v1"}, Misconfigured, "OPENAI_BASE_URL must"),
        ({"url": f"http://127.0.0.1:{free_port()}/v1"}, Unavailable, "OPENAI_BASE_URL"),
    ]:
        with pytest.raises(kind, match=setting):
            await streamed(connect(**wrong))


@pytest.mark.parametrize(
    ("response", "kind", "words", "attempts"),
    [
        (raw("<html>Secret</html>", content_type="text/html"), Unavailable, "include /v1", 3),
        (error(400, "Invalid model: Secret"), Misconfigured, "OPENAI_MODEL", 1),
        (error(429, "Secret", code="insufficient_quota"), Unavailable, "is spent", 1),
        (error(429, "Secret"), Unavailable, "429", 3),
        (error(400, "Secret exceeds the context length"), Rejected, "context.*_CHARACTERS", 1),
        (deltas(b'data: {"error": {"code": 400, "message": "Secret"}}'), Rejected, "400", 1),
    ],
)
async def test_a_failure_is_explained_in_our_words(model, standin, response, kind, words, attempts):
    standin.script(*[response] * 3)
    with pytest.raises(kind, match=words) as caught:
        await streamed(model)
    assert "Secret" not in str(caught.value) and len(standin.requests) == attempts


async def test_a_long_retry_after_is_not_waited_for_and_a_query_stays_last(connect):
    urls = []

    def refuse(request):
        urls.append(str(request.url))
        return httpx.Response(429, headers={"Retry-After": "60"})

    model = connect(url="http://127.0.0.1/v1/?api-version=1", transport=httpx.MockTransport(refuse))
    with pytest.raises(Unavailable):
        await streamed(model)
    assert urls == ["http://127.0.0.1/v1/chat/completions?api-version=1"]


async def test_silence_is_retried_and_an_outage_opens_the_breaker(connect, standin):
    standin.script(hang(), say("Late."))
    assert (await streamed(connect(patience=0.2)))[-1].text == "Late."
    model = connect()
    standin.script(*[error(503, "Loading")] * 9)
    for words in ["503"] * 3 + ["paused.*503"]:
        with pytest.raises(Unavailable, match=words):
            await streamed(model)


async def test_vectors_come_in_order_at_the_servers_width(model, standin):
    standin.width, texts = 1024, [f"text {n}" for n in range(40)]
    assert await model.client.embed("minilm", texts) == [embedding(text, 1024) for text in texts]
    shuffled = [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]
    standin.script_embed(raw({"data": shuffled[:1]}), raw({"data": shuffled}))
    assert await model.client.embed("minilm", ["a", "b"]) == [[1, 0], [0, 1]]


async def test_a_recording_is_sent_as_a_file_named_for_its_format(connect, standin):
    standin.script_stt(say(" Hello. "))
    clip = Audio("audio/mp4; codecs=mp4a", base64.b64encode(b"\0\xffsound").decode())
    assert await connect("whisper").transcribe(clip, meter := Meter()) == "Hello."
    sent = {"model": "whisper", "file": b"\0\xffsound", "filename": "speech.m4a"}
    assert standin.stt_requests == [sent] and meter.total


async def test_embeddings_and_sound_take_the_servers_count_or_else_an_estimate(model, standin):
    client, clip = model.client, Audio("audio/wav", "A" * 1600)
    standin.script_embed(raw({"data": [{"embedding": [1]}], "usage": {"prompt_tokens": 7}}))
    for tokens in (7, 100):
        await client.embed("minilm", ["a" * 400], meter=(meter := Meter()))
        assert meter == Meter(tokens)
    for usage, heard, written in [
        ({"seconds": 2}, 64, 0),
        ({"input_tokens": 14, "output_tokens": 3}, 14, 3),
        (None, 10, 0),
    ]:
        standin.script_stt(raw({"text": "Hi", "usage": usage}))
        await client.transcribe("whisper", clip, meter := Meter())
        assert meter == Meter(heard, written, audio=heard)
    standin.script_tts(audio(tone(1)))
    await client.speak("kokoro", "Сайн уу?", "alloy", meter := Meter())
    assert meter == Meter(2, 21)


async def test_speech_is_a_wav_file_with_its_true_length(connect, standin):
    endless = bytearray(tone(0.1))
    struct.pack_into("<I", endless, 40, 2**32 - 1)
    standin.script_tts(audio(bytes(endless)), audio(b"ID3 an MP3 file"))
    with wave.open(io.BytesIO(await connect("kokoro").speak("Hi.", None, Meter()))) as wav:
        assert wav.getnframes() == 2400
    with pytest.raises(Misconfigured, match="OPENAI_TTS_MODEL"):
        await connect("kokoro").speak("Hi.", None, Meter())
