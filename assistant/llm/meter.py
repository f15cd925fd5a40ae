"""Token counts that stay right when a call is retried or abandoned."""

from dataclasses import dataclass, replace

BYTES_PER_TOKEN = 4
AUDIO_TOKENS_A_SECOND = 32
MOST_TOKENS = 20_000_000  # more than any model reads or writes in one call


@dataclass
class Meter:
    """Tokens used, over any number of calls. `cached` and `audio` are separate parts of `prompt`.

    `embedded` went to the embedding model, for searches on the way, and is no part of `total`.
    """

    prompt: int = 0
    output: int = 0
    thoughts: int = 0
    cached: int = 0
    audio: int = 0
    embedded: int = 0

    @property
    def total(self) -> int:
        return self.prompt + self.output + self.thoughts

    def by_model(self, model: str, embedder: str) -> dict[str, "Meter"]:
        """The share of each that was used. One model may be both."""
        shares = {model: replace(self, embedded=0)} if self.total else {}
        if self.embedded:
            shares.setdefault(embedder, Meter()).prompt += self.embedded
        return shares


class Bill:
    """One attempt's share of a meter: an estimate at first, then the provider's own figures."""

    def __init__(self, meter: Meter, estimate: int) -> None:
        self.estimate = estimate
        self._meter = meter
        self._charged = (0, 0, 0, 0, 0)
        self.charge(estimate)

    def charge(
        self, prompt: int = 0, output: int = 0, thoughts: int = 0, cached: int = 0, audio: int = 0
    ) -> None:
        """Replace what this attempt was charged so far. A figure that cannot be is left out."""
        prompt = _within(prompt, MOST_TOKENS, otherwise=self.estimate)
        output, thoughts = _within(output, MOST_TOKENS), _within(thoughts, MOST_TOKENS)
        cached = _within(cached, prompt)
        audio = _within(audio, prompt - cached)
        meter, before = self._meter, self._charged
        meter.prompt += prompt - before[0]
        meter.output += output - before[1]
        meter.thoughts += thoughts - before[2]
        meter.cached += cached - before[3]
        meter.audio += audio - before[4]
        self._charged = (prompt, output, thoughts, cached, audio)


def _within(count: int, most: int, otherwise: int = 0) -> int:
    return count if 0 <= count <= most else otherwise
