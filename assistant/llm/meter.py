"""Token counts that stay right when a call is retried or abandoned."""

import math
from dataclasses import dataclass

from assistant.gemini.codec import Json

_BYTES_PER_TOKEN = 4
_AUDIO_BYTES_PER_TOKEN = 160  # Base64 of 32 kbit/s speech, at 32 tokens a second.


@dataclass
class Meter:
    """Tokens used, over any number of calls. `cached` is a part of `prompt`."""

    prompt: int = 0
    output: int = 0
    thoughts: int = 0
    cached: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.output + self.thoughts


class Bill:
    """One attempt's share of a meter: an estimate at first, then Gemini's own figures."""

    def __init__(self, meter: Meter, estimate: int) -> None:
        self._meter = meter
        self._estimate = estimate
        self._usage: Json = {}
        self._charged = (0, 0, 0, 0)
        self.update({}, 0)

    def update(self, usage: Json, text_size: int) -> None:
        """Take in a usage report: each is a running total, and may leave figures out."""
        known = self._usage
        known.update(usage)
        self._charge(
            known.get("promptTokenCount") or self._estimate,
            known.get("candidatesTokenCount") or math.ceil(text_size / _BYTES_PER_TOKEN),
            known.get("thoughtsTokenCount") or 0,
            known.get("cachedContentTokenCount") or 0,
        )

    def waive(self) -> None:
        self._charge(0, 0, 0, 0)

    def _charge(self, prompt: int, output: int, thoughts: int, cached: int) -> None:
        meter, before = self._meter, self._charged
        meter.prompt += prompt - before[0]
        meter.output += output - before[1]
        meter.thoughts += thoughts - before[2]
        meter.cached += cached - before[3]
        self._charged = (prompt, output, thoughts, cached)


def estimate_prompt(body: Json, size: int) -> int:
    """Roughly the tokens in a body that takes `size` bytes on the wire."""
    audio = sum(
        len(part["inlineData"]["data"])
        for content in body["contents"]
        for part in content["parts"]
        if "inlineData" in part
    )
    return (size - audio) // _BYTES_PER_TOKEN + audio // _AUDIO_BYTES_PER_TOKEN
