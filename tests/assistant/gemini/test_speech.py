"""Text to speech."""

import io
import wave

import pytest

from assistant.gemini import Meter, Rejected, Unavailable
from tests.standin import audio, blocked, empty, say, tone

from .conftest import TTS

PCM = b"\1\0" * 800


@pytest.mark.parametrize("backend", ["gemini", "vertex"])
async def test_wav_gets_no_second_header(request, standin, backend):
    standin.script_tts(audio(tone(0.1)))
    gemini = request.getfixturevalue(backend)
    assert await gemini.speak(TTS, "Сайн уу", "Kore", Meter()) == tone(0.1)


@pytest.mark.parametrize(
    ("mime", "rate"), [("audio/L16;codec=pcm;rate=16000", 16_000), ("audio/l16", 24_000)]
)
async def test_pcm_gets_a_header_at_its_stated_rate(gemini, standin, mime, rate):
    standin.script_tts(audio(PCM, mime))
    with wave.open(io.BytesIO(await gemini.speak(TTS, "Hello", "Kore", Meter()))) as wav:
        assert (wav.getframerate(), wav.getnchannels(), wav.readframes(9999)) == (rate, 1, PCM)


@pytest.mark.parametrize(
    "fault", [empty(), empty("OTHER"), say("Hello"), audio(b""), audio(PCM, finish="OTHER")]
)
async def test_missing_or_partial_audio_is_retried(gemini, standin, fault):
    standin.script_tts(fault, audio(tone(0.1)), fault, fault, fault)
    assert await gemini.speak(TTS, "Hello", "Kore", Meter()) == tone(0.1)
    with pytest.raises(Unavailable):
        await gemini.speak(TTS, "Hello", "Kore", Meter())


async def test_blocked_speech_is_rejected(gemini, standin):
    standin.script_tts(blocked())
    with pytest.raises(Rejected):
        await gemini.speak(TTS, "Hello", "Kore", Meter())
