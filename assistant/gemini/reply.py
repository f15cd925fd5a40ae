"""The model's reply, put together from the events of one attempt."""

import math

from assistant.llm.codec import clean
from assistant.llm.errors import Rejected, Transient
from assistant.llm.messages import Json, Reply
from assistant.llm.meter import BYTES_PER_TOKEN, Bill

from .contents import calls_in

PROVIDER = "gemini"

_FILTERED = {
    "BLOCKLIST",
    "ESCALATION",
    "IMAGE_PROHIBITED_CONTENT",
    "IMAGE_RECITATION",
    "IMAGE_SAFETY",
    "LANGUAGE",
    "MODEL_ARMOR",
    "PROHIBITED_CONTENT",
    "PUP_LIMITED_DISABLED",
    "RECITATION",
    "SAFETY",
    "SPII",
}
_BOTCHED = {
    "MALFORMED_FUNCTION_CALL",
    "MALFORMED_RESPONSE",
    "TOO_MANY_TOOL_CALLS",
    "UNEXPECTED_TOOL_CALL",
}


class Draft:
    """A reply in the making."""

    def __init__(self, bill: Bill) -> None:
        self._bill = bill
        self._parts: list[Json] = []
        self._texts: list[str] = []
        self._size = 0
        self._usage: Json = {}  # Each report is a running total, and may leave figures out.
        self._reason = ""

    def add(self, events: list[Json]) -> str:
        """Take in events, and return the text that they add for the reader."""
        delta = ""
        for event in events:
            candidate = (event.get("candidates") or [{}])[0]
            if reason := candidate.get("finishReason"):
                self._reason = "" if reason == "FINISH_REASON_UNSPECIFIED" else reason
            elif (event.get("promptFeedback") or {}).get("blockReason"):
                self._reason = "SAFETY"
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._parts.append(part)
                if (text := part.get("text")) and not part.get("thought"):
                    self._size += len(text)
                    # A botched call can leak as text, in the event that gives the reason.
                    if reason not in _BOTCHED and reason not in _FILTERED:
                        delta += text
            self._usage.update(event.get("usageMetadata") or {})
        self._charge()
        if delta:
            delta = clean(delta)
            self._texts.append(delta)
        return delta

    def finish(self, *, allow_empty: bool) -> Reply:
        reason, text = self._reason, "".join(self._texts)
        content = {"role": "model", "parts": self._parts}
        if not reason:
            raise Transient("Gemini's response ended early.")
        if reason in _BOTCHED:
            raise Transient(f"Gemini finished with {reason}.")
        if reason == "MISSING_THOUGHT_SIGNATURE":
            raise Rejected(f"Gemini finished with {reason}.")
        if reason in _FILTERED:
            return Reply(PROVIDER, content, text, (), "blocked")
        calls = calls_in(content) if reason == "STOP" else ()
        if not (calls or text.strip() or reason == "MAX_TOKENS"):
            if not (allow_empty and reason == "STOP"):
                raise Transient("Gemini's answer is empty.")
            text = ""
        return Reply(PROVIDER, content, text, calls, "stop" if reason == "STOP" else "cut")

    def _charge(self) -> None:
        usage = self._usage
        self._bill.charge(
            usage.get("promptTokenCount") or self._bill.estimate,
            usage.get("candidatesTokenCount") or math.ceil(self._size / BYTES_PER_TOKEN),
            usage.get("thoughtsTokenCount") or 0,
            usage.get("cachedContentTokenCount") or 0,
            _audio(usage.get("promptTokensDetails")) - _audio(usage.get("cacheTokensDetails")),
        )


def _audio(shares: list[Json] | None) -> int:
    if not shares:
        return 0
    return sum(each.get("tokenCount") or 0 for each in shares if each.get("modality") == "AUDIO")
