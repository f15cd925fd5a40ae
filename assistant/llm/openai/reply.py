"""The model's reply, put together from the stream of one attempt."""

import math
from collections.abc import Iterator
from typing import Literal

from assistant.llm.attempt import Attempt
from assistant.llm.client import Enough
from assistant.llm.codec import clean, encode
from assistant.llm.errors import Transient
from assistant.llm.events import EventParser
from assistant.llm.messages import Json, Reply
from assistant.llm.meter import BYTES_PER_TOKEN

from .bodies import provider
from .calls import Calls
from .refusals import MALFORMED, SERVER, foreign
from .thoughts import Habits

LONGEST = 8192 * BYTES_PER_TOKEN  # Characters. A small model can repeat itself without end.
_ENDINGS: dict[str, Literal["cut", "blocked"]] = {
    "length": "cut",
    "model_length": "cut",
    "max_tokens": "cut",
    "content_filter": "blocked",
}
_FAILURES = {"error", "abort", "insufficient_system_resource"}


class Draft:
    """A reply in the making."""

    def __init__(self, body: Json, habits: Habits, attempt: Attempt) -> None:
        self._body, self._habits, self._attempt = body, habits, attempt
        self._parser, self._calls = EventParser(), Calls()
        self._sieve = habits.sieve(body["model"])
        self._reasoning: list[str] = []
        self._details: list[Json] = []
        self._written = self._called = self._thought = 0  # characters
        self._usage: Json = {}
        self._counted: int | None = None
        self._reason = ""

    def feed(self, chunk: bytes) -> str:
        if len(self._sieve.text) + self._called > LONGEST:
            self._reason = "length"
            self._sieve.cut()
            raise Enough
        try:
            text = "".join(map(self._add, self._events(chunk)))
        except MALFORMED:
            raise foreign() from None
        if self._thought:
            self._sieve.trust()
        if not chunk and self._broken:
            return ""
        if not chunk and self._reason in _ENDINGS:
            self._sieve.cut()
        return self._sieve.feed(clean(text), last=not chunk)

    @property
    def _broken(self) -> bool:
        return self._reason in _FAILURES or not (self._reason or self._parser.done)

    def finish(self) -> Reply:
        if self._broken:
            raise Transient(f"The response of {SERVER} ended early.")
        model, text, ending = self._body["model"], self._sieve.text, _ENDINGS.get(self._reason)
        if self._sieve.unopened or not ending:
            self._habits.learn(model, self._sieve)
        calls, echoes = ((), []) if ending else self._calls.finish()
        # A model may have nothing to add to a tool's result. Pressing it makes it call again.
        may_be_empty = self._attempt.number > 1 and self._body["messages"][-1]["role"] == "tool"
        if not (calls or text or ending or may_be_empty):
            raise Transient("OPENAI_MODEL's answer is empty.")
        # DeepSeek and OpenRouter want their thoughts back with the results of calls.
        kept = {
            "tool_calls": echoes,
            "reasoning_content": "".join(self._reasoning),
            "reasoning_details": self._details,
        }
        content: Json = {"role": "assistant", "content": text}
        content |= {name: value for name, value in kept.items() if calls and value}
        return Reply(provider(model), content, text, calls, ending or "stop", self._counted)

    def _events(self, chunk: bytes) -> Iterator[Json]:
        try:
            yield from self._parser.feed(chunk)
        except Transient:
            raise foreign() from None

    def _add(self, event: Json) -> str:
        if event.get("error") or event.get("object") == "error":
            raise self._attempt.order.refusal(200, encode(event))
        self._attempt.answered()
        self._usage = event.get("usage") or self._usage
        choice = (event.get("choices") or [{}])[0]
        self._reason = str(choice.get("finish_reason") or self._reason)
        # A server that does not stream sends the whole message.
        delta = choice.get("delta") or choice.get("message") or {}
        for call in delta.get("tool_calls") or ():
            self._called += self._calls.add(call)
        if reasoning := delta.get("reasoning_content"):
            self._reasoning.append(str(reasoning))
        self._thought += len(reasoning or delta.get("reasoning") or "")
        for detail in delta.get("reasoning_details") or ():
            self._add_detail(detail)
        content = delta.get("content") or delta.get("refusal") or ""
        if isinstance(content, list):  # Mistral's, among whose items are thoughts
            content = "".join(item["text"] for item in content if item.get("type") == "text")
        if not isinstance(content, str):
            raise foreign()
        self._written += len(content)
        self._charge()
        return content

    def _add_detail(self, detail: Json) -> None:
        """Join the pieces of one thought, since its signature is for the whole."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if same and detail.get("type") == "reasoning.text":
            text = (last.get("text") or "") + (detail.get("text") or "")
            last |= {key: value for key, value in detail.items() if value} | {"text": text}
        else:
            self._details.append(detail)

    def _charge(self) -> None:
        usage, bill = self._usage, self._attempt.bill
        self._counted = int(usage.get("prompt_tokens") or 0) or None
        if output := int(usage.get("completion_tokens") or 0):
            thoughts = _detail(usage, "completion_tokens_details", "reasoning_tokens")
            output -= thoughts if thoughts <= output else 0  # most count them in it, a few beside
        else:
            output = math.ceil((self._written + self._called) / BYTES_PER_TOKEN)
            thoughts = math.ceil(self._thought / BYTES_PER_TOKEN)
        cached = _detail(usage, "prompt_tokens_details", "cached_tokens")
        bill.charge(self._counted or bill.estimate, output, thoughts, cached)


def _detail(usage: Json, group: str, name: str) -> int:
    return int((usage.get(group) or {}).get(name) or 0)
