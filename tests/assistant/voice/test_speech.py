"""What may be spoken, its cache and its caps."""

import base64
import io
import time
import wave

from assistant.models import Usage
from assistant.voice import narration, speech
from tests.assistant.voice.clips import CLIP, text_in
from tests.clients import abearer
from tests.standin import audio, empty, say, tone

TTS, PUBLIC_TTS = "/api/v1/ai/tts", "/public/ai/tts"
SENTENCES, PUBLIC_SENTENCES = "/api/v1/ai/sentences", "/public/ai/sentences"
STAFF_REQUESTS = {
    TTS: {"text": "Hello"},
    "/api/v1/ai/stt": {"audio": CLIP},
    "/api/v1/ai/translate": {"text": "Hello", "target_lang": "fr"},
}


def signed(text):
    return {"text": text, "token": narration.sign(text)}


async def test_missing_audio_is_retried_and_raw_sound_becomes_a_wav_file(staff, standin):
    standin.script_tts(empty("OTHER"), audio(b"\1\0" * 160, "audio/L16;codec=pcm;rate=16000"))
    spoken = (await staff.post(TTS, json={"text": "Hello"})).json()
    with wave.open(io.BytesIO(base64.b64decode(spoken["data"]))) as wav:
        assert (spoken["mime"], wav.getframerate(), wav.getnframes()) == ("audio/wav", 16000, 160)


async def test_repeated_sentence_costs_nothing_unless_the_voice_differs(staff, standin):
    first = await staff.post(TTS, json={"text": "Hello"})
    spent = [row async for row in Usage.objects.values()]
    assert (await staff.post(TTS, json={"text": "Hello"})).json() == first.json()
    assert len(standin.tts_requests) == 1 and [row async for row in Usage.objects.values()] == spent
    await staff.post(TTS, json={"text": "Hello", "voice": "Puck"})
    assert "Puck" in str(standin.tts_requests[1])


async def test_cache_is_bounded_in_bytes(staff, standin):
    standin.unscripted["tts"] = lambda body: audio(b"RIFF" + bytes(4_000_000))
    for number in range(9):
        await staff.post(TTS, json={"text": f"Sentence {number}"})
    assert speech.CACHE_BYTES / 2 < sum(map(len, speech.recent.values())) <= speech.CACHE_BYTES


async def test_long_text_is_spoken_in_parts_and_comes_as_one_file(staff, standin):
    sentences = [f"This is sentence number {n} of a very long text." for n in range(40)]
    standin.unscripted["tts"] = lambda body: audio(tone(0.1))
    spoken = (await staff.post(TTS, json={"text": " ".join(sentences)})).json()
    said = sorted(map(text_in, standin.tts_requests), key=" ".join(sentences).index)
    assert (len(said), " ".join(said)) == (3, " ".join(sentences))
    assert base64.b64decode(spoken["data"]) == tone(0.3)


async def test_visitor_has_several_signed_sentences_spoken_in_one_request(visitor, standin):
    body = {"text": "One.\nTwo.", "token": f"{narration.sign('One.')} {narration.sign('Two.')}"}
    assert (await visitor.post(PUBLIC_TTS, json=body)).status_code == 200
    for text in ("One.\nTwo.\nPay me.", "One.\nPay me."):
        assert (await visitor.post(PUBLIC_TTS, json=body | {"text": text})).status_code == 403
    assert [*map(text_in, standin.tts_requests)] == ["One.\nTwo."]


async def test_visitor_can_have_nothing_else_spoken(visitor, standin, monkeypatch):
    token = narration.sign("Pay: now")
    with monkeypatch.context() as past:
        then = time.time() - narration.LIFETIME.total_seconds() - 5
        past.setattr(time, "time", lambda: then)
        expired = signed("Hello")
    for body in (
        {"text": "Pay: later", "token": token},
        {"text": "Pay", "token": f" now:{token}"},
        {"text": "Hello", "token": "é:é"},
        expired,
    ):
        assert (await visitor.post(PUBLIC_TTS, json=body)).status_code == 403
    assert (await visitor.post(PUBLIC_TTS, json={"text": "Hello"})).status_code == 400
    assert not standin.tts_requests


async def test_speech_has_a_rate_limit_of_its_own(staff, visitor, settings):
    settings.PARLOIR_RATE_STAFF = settings.PARLOIR_RATE_PUBLIC = "1/d"
    settings.PARLOIR_RATE_TTS = "3/d"
    for client, path in ((staff, TTS), (visitor, PUBLIC_TTS)):
        statuses = [(await client.post(path, json=signed("Hi"))).status_code for _ in range(4)]
        assert statuses == [200, 200, 200, 429]


async def test_only_the_asker_can_listen_to_an_answer(staff, visitor, standin, ask, ask_as_visitor):
    standin.script(say("# Hours\nAt *nine*."), say("Welcome!"))
    private, public = await ask("When?"), await ask_as_visitor("Hello")
    read = (await staff.post(SENTENCES, json=private)).json()["sentences"]
    assert [sentence["text"] for sentence in read] == ["Hours", "At nine."]
    [sentence] = (await visitor.post(PUBLIC_SENTENCES, json=public)).json()["sentences"]
    assert (await visitor.post(PUBLIC_TTS, json=sentence)).status_code == 200
    for refused in (
        await staff.post(SENTENCES, json=private, headers=await abearer("bob")),
        await staff.post(SENTENCES, json=private | {"turn": 10**19}),
        await visitor.post(PUBLIC_SENTENCES, json=private),
        await visitor.post(PUBLIC_SENTENCES, json=public | {"turn": private["turn"]}),
    ):
        assert refused.status_code == 404


async def test_daily_cap_stops_every_route(staff, visitor, standin, settings):
    settings.PARLOIR_DAILY_TOKENS_USER = settings.PARLOIR_DAILY_TOKENS_PUBLIC = 1
    assert (await staff.post(TTS, json={"text": "One"})).status_code == 200
    assert (await visitor.post(PUBLIC_TTS, json=signed("Two"))).status_code == 200
    for path, body in STAFF_REQUESTS.items():
        assert (await staff.post(path, json=body)).status_code == 429
    for text in ("Two", "Three"):  # remembered or not
        assert (await visitor.post(PUBLIC_TTS, json=signed(text))).status_code == 429


async def test_staff_routes_need_an_account(visitor):
    for path, body in STAFF_REQUESTS.items():
        assert (await visitor.post(path, json=body)).status_code == 401


async def test_search_mode_says_why_there_is_no_voice(staff, standin, settings):
    settings.PARLOIR_MODE = "search"
    for path, body in (STAFF_REQUESTS | {PUBLIC_TTS: signed("Hello")}).items():
        response = await staff.post(path, json=body)
        assert response.status_code == 400
        assert "search mode" in response.json()["detail"]
    assert not standin.paths


def test_translation_page_needs_an_account_and_explains_search_mode(
    db, client, django_user_model, settings
):
    assert client.get("/me/translate").status_code == 302
    client.force_login(django_user_model.objects.create(username="ana"))
    settings.PARLOIR_MODE = "search"
    page = client.get("/me/translate").text
    assert "this server is in search mode" in page
    assert "translate.js" not in page
