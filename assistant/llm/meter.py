"""Token counts that stay right when a call is retried or abandoned."""

from dataclasses import dataclass

BYTES_PER_TOKEN = 4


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
    """One attempt's share of a meter: an estimate at first, then the provider's own figures."""

    def __init__(self, meter: Meter, estimate: int) -> None:
        self.estimate = estimate
        self._meter = meter
        self._charged = (0, 0, 0, 0)
        self.charge(estimate)

    def charge(self, prompt: int = 0, output: int = 0, thoughts: int = 0, cached: int = 0) -> None:
        """Replace what this attempt was charged so far."""
        meter, before = self._meter, self._charged
        meter.prompt += prompt - before[0]
        meter.output += output - before[1]
        meter.thoughts += thoughts - before[2]
        meter.cached += cached - before[3]
        self._charged = (prompt, output, thoughts, cached)
