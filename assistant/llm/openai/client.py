"""The calls that Parloir makes to an OpenAI-compatible server."""

import base64
import math
import struct
from collections.abc import AsyncGenerator, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import httpx

from assistant.llm.attempt import ATTEMPTS, Attempt, Order
from assistant.llm.client import Client
from assistant.llm.codec import clean, decode, encode
from assistant.llm.errors import Misconfigured, Transient
from assistant.llm.messages import Audio, Image, Json, Reply, Request, Restart
from assistant.llm.meter import AUDIO_TOKENS_A_SECOND, BYTES_PER_TOKEN, Bill, Meter

from . import bodies
from .refusals import MALFORMED, SERVER, explain, foreign
from .reply import Draft
from .thoughts import Habits

T = TypeVar("T")

_BATCH_SIZE = 32  # the most that Hugging Face's server takes by default
_AUDIO_BYTES_PER_TOKEN = 160  # Base64 of 32 kbit/s speech, at 32 tokens a second.
_SPOKEN_TOKENS_A_SECOND = 21  # $0.015 a minute, at the $12 a million of gpt-4o-mini-tts
# Servers tell a recording's format by its file's name.
_EXTENSIONS = {"mpeg": "mp3", "mp4": "m4a", "wave": "wav", "opus": "ogg"}


class OpenAI(Client):
    provider = SERVER

    def __init__(self, base_url: str, api_key: str = "", **options: Any) -> None:
        super().__init__(**options)
        self._base_url, self._key = base_url, api_key.strip()
        self._urls: dict[str, httpx.URL] = {}
        self._habits = Habits()
        # When each model last refused each feature, on the monotonic clock.
        self.refused: dict[str, dict[str, float]] = {}

    def stream(
        self, model: str, request: Request, without: set[str], meter: Meter
    ) -> AsyncGenerator[str | Restart | Reply]:
        """Raises `Unsupported` for a feature that is refused, and is not in `without`."""
        body = bodies.chat(model, request, without)
        using = [name for name in body if name in ("stream_options", "tools", "tool_choice")]
        if body["messages"][0]["role"] == "system":
            using.append("system")
        if any(isinstance(part, Image) for each in request.messages for part in each.parts):
            using.append("images")
        payload = encode(body)
        estimate = bodies.estimate_tokens(request, len(payload))
        order = self._order(
            model, "OPENAI_MODEL", "chat/completions", payload, meter, estimate, tuple(using)
        )
        return self.streamed(order, partial(Draft, body, self._habits))

    async def embed(
        self,
        model: str,
        texts: Sequence[str],
        *,
        attempts: int = ATTEMPTS,
        meter: Meter | None = None,
    ) -> list[list[float]]:
        """A vector for each text, as wide as the server makes them."""
        vectors: list[list[float]] = []
        # In turn: a local server would queue them, and questions behind them.
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = list(texts[start : start + _BATCH_SIZE])
            payload = encode({"model": model, "input": batch, "encoding_format": "float"})
            estimate = math.ceil(len("".join(batch).encode(errors="replace")) / BYTES_PER_TOKEN)
            order = self._order(model, "OPENAI_EMBED_MODEL", "embeddings", payload, meter, estimate)
            read = partial(_from_json, partial(_vectors, len(batch)))
            vectors += await self.whole(order, read, attempts)
        return vectors

    async def transcribe(self, model: str, audio: Audio, meter: Meter) -> str:
        mime = audio.mime.partition(";")[0].strip().lower()
        kind = mime.partition("/")[2].removeprefix("x-")
        file = (f"speech.{_EXTENSIONS.get(kind, kind)}", base64.b64decode(audio.data), mime)
        form = httpx.Request("POST", "/", data={"model": model}, files={"file": file})
        order = self._order(
            model,
            "OPENAI_STT_MODEL",
            "audio/transcriptions",
            form.read(),
            meter,
            math.ceil(len(audio.data) / _AUDIO_BYTES_PER_TOKEN),
            content_type=form.headers["content-type"],
        )
        return await self.whole(order, partial(_from_json, _transcript))

    async def speak(self, model: str, text: str, voice: str, meter: Meter) -> bytes:
        """The text, spoken, as a WAV file."""
        payload = encode({"model": model, "input": text, "voice": voice, "response_format": "wav"})
        estimate = math.ceil(len(text) / BYTES_PER_TOKEN)  # some are sold by the character
        order = self._order(model, "OPENAI_TTS_MODEL", "audio/speech", payload, meter, estimate)
        return await self.whole(order, _wav)

    def _order(
        self,
        model: str,
        setting: str,
        path: str,
        payload: bytes,
        meter: Meter | None,
        estimate: int,
        using: tuple[str, ...] = (),
        content_type: str = "application/json",
    ) -> Order:
        async def headers() -> dict[str, str]:
            if not (self._key.isascii() and self._key.isprintable()):
                raise Misconfigured("OPENAI_API_KEY holds characters that no key has.")
            key = {"authorization": f"Bearer {self._key}"} if self._key else {}
            return {"content-type": content_type, **key}

        return self.prepare(
            model,
            url=self._urls.get(path) or self._urls.setdefault(path, _url(self._base_url, path)),
            headers=headers,
            payload=payload,
            refusal=partial(explain, setting=setting, using=using),
            patience=self.patience,
            meter=meter,
            estimate=estimate,
        )


def _url(base: str, path: str) -> httpx.URL:
    """A query, such as Azure's `api-version`, stays at the end."""
    try:
        url = httpx.URL(base)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host:
        raise Misconfigured("OPENAI_BASE_URL must be like http://localhost:11434/v1.")
    return url.copy_with(path=f"{url.path.rstrip('/')}/{path}")


def _from_json(read: Callable[[Json, Bill], T], attempt: Attempt, body: bytes) -> T:
    try:
        response = decode(body)[0]
    except Transient:
        raise foreign() from None
    if response.get("error"):
        raise attempt.order.refusal(200, body)
    attempt.answered()
    try:
        return read(response, attempt.bill)
    except MALFORMED:
        raise foreign() from None


def _transcript(response: Json, bill: Bill) -> str:
    """A model counts either tokens or seconds, if anything."""
    usage = response.get("usage") or {}
    timed = math.ceil(float(usage.get("seconds") or 0) * AUDIO_TOKENS_A_SECOND)
    heard = int(usage.get("input_tokens") or 0) or timed or bill.estimate
    bill.charge(heard, int(usage.get("output_tokens") or 0), audio=heard)
    return clean(response["text"].strip())


def _vectors(count: int, response: Json, bill: Bill) -> list[list[float]]:
    bill.charge(int((response.get("usage") or {}).get("prompt_tokens") or 0) or bill.estimate)
    items = sorted(response["data"], key=lambda item: item.get("index") or 0)
    vectors = [item["embedding"] for item in items]
    widths = {len(vector) for vector in vectors if math.isfinite(sum(vector))}
    if len(vectors) != count or len(widths) != 1 or 0 in widths:
        raise Transient(f"{SERVER} did not send one vector for each text.")
    return vectors


def _wav(attempt: Attempt, body: bytes) -> bytes:
    start = body.find(b"data", 12) + 8
    if not body.startswith(b"RIFF") or not 8 <= start <= len(body):
        raise Misconfigured(f"{SERVER} sent no WAV file: check OPENAI_TTS_MODEL.")
    attempt.answered()
    wav, size = bytearray(body), len(body) - start
    # A server that streams writes the header before it knows the sizes.
    if not 0 < struct.unpack_from("<I", wav, start - 4)[0] <= size:
        struct.pack_into("<I", wav, 4, len(wav) - 8)
        struct.pack_into("<I", wav, start - 4, size)
    # The reply has no count, and the sound is most of the price.
    if bytes_a_second := int.from_bytes(body[:start].partition(b"fmt ")[2][12:16], "little"):
        spoken = math.ceil(size / bytes_a_second * _SPOKEN_TOKENS_A_SECOND)
        attempt.bill.charge(attempt.bill.estimate, spoken)
    return bytes(wav)
