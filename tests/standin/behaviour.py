"""The pace and the faults of unscripted answers."""

import random
import re
from dataclasses import dataclass, replace

from .script import Answer, fail, hang


@dataclass
class Behaviour:
    """Times are in seconds, and rates from 0 to 1."""

    first_token: float = 0
    duration: float = 0  # From the first chunk of text to the last.
    chunks: int = 0  # Exactly this many chunks of text; by default, one for every three words.
    embed_delay: float = 0
    tts_delay: float = 0
    error_rate: float = 0
    hang_rate: float = 0
    cut_rate: float = 0
    faulty: str = "chat,tts,embed"  # The kinds of call that the rates apply to.

    def shape(self, kind, answer):
        delay = {"chat": self.first_token, "tts": self.tts_delay, "embed": self.embed_delay}[kind]
        answer = replace(answer, delay=delay)
        if kind == "chat" and isinstance(answer, Answer) and _is_one_text(answer.parts):
            parts = [{"text": chunk} for chunk in self._split(answer.parts[0]["text"])]
            answer = replace(answer, parts=parts, gap=self.duration / max(len(parts) - 1, 1))
        draw = random.random() if kind in self.faulty else 1
        if draw < self.error_rate:
            return fail(503, "The model is overloaded.")
        if draw < self.error_rate + self.hang_rate:
            return hang()
        if draw < self.error_rate + self.hang_rate + self.cut_rate:
            parts = answer.parts if isinstance(answer, Answer) else []
            return Answer(parts[: len(parts) // 2], "cut", delay, getattr(answer, "gap", 0))
        return answer

    def _split(self, text):
        words = re.findall(r"\s*\S+", text) or [text]
        count = self.chunks or -(-len(words) // 3)
        words += [" etc."] * (count - len(words))
        size = len(words)
        return ["".join(words[i * size // count : (i + 1) * size // count]) for i in range(count)]


def _is_one_text(parts):
    return len(parts) == 1 and isinstance(parts[0], dict) and list(parts[0]) == ["text"]
