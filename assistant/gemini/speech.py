"""Text-to-speech bodies, and their audio as WAV."""

import base64
import io
import re
import wave

from assistant.llm.errors import Rejected, Transient
from assistant.llm.messages import Json, Reply

from .contents import user_content


def speech_request(text: str, voice: str) -> Json:
    # TTS models refuse a system instruction and sampling settings, and detect the language.
    return {
        "contents": [user_content(text)],
        "generationConfig": {
            "responseModalities": ["AUDIO"],
            "speechConfig": {"voiceConfig": {"prebuiltVoiceConfig": {"voiceName": voice}}},
        },
    }


def wav_in(reply: Reply) -> bytes:
    if reply.finish == "blocked":
        raise Rejected("Gemini declined to speak this text.")
    blobs = [part["inlineData"] for part in reply.content["parts"] if "inlineData" in part]
    try:
        audio = b"".join(base64.b64decode(blob.get("data", "")) for blob in blobs)
    except ValueError:
        audio = b""
    if not audio or reply.finish == "cut":
        raise Transient("Gemini's speech is missing or incomplete.")
    if audio.startswith(b"RIFF"):
        return audio
    rate = re.search(r"rate=([1-9]\d{3,5})", blobs[0].get("mimeType", ""))
    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setnchannels(1)
        wav.setsampwidth(2)
        wav.setframerate(int(rate[1]) if rate else 24_000)
        wav.writeframes(audio)
    return file.getvalue()
