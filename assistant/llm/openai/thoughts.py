"""Takes out the thoughts that some servers leave in the text, between `<think>` tags."""

import re

from assistant.llm.client import Instead

OPEN, CLOSE = "<think>", "</think>"
_TAG = re.compile(f"({OPEN}|{CLOSE})")
_TICK = re.compile("(?<!`)`(?!`)")
# Families whose chat template writes the opening tag.
_OPENED_BY_TEMPLATE = re.compile(
    r"(?<![a-z0-9])r1\b|qwq|think|reason|qwen3\.\d|glm-?(z1|4\.7|5)|minimax-m|nemotron|exaone-deep",
    re.IGNORECASE,
)
_PROOF = 3  # Replies in a row with no tag. An answer may only have quoted it.


class Habits:
    """Which models' text is held back, since it may be thoughts with no opening tag."""

    def __init__(self) -> None:
        self._doubts: dict[str, int] = {}  # The replies that each has yet to be held for.

    def sieve(self, model: str) -> "Sieve":
        named = int(bool(_OPENED_BY_TEMPLATE.search(model)))
        return Sieve(wary=self._doubts.setdefault(model, named) > 0)

    def learn(self, model: str, sieve: "Sieve") -> None:
        """From a reply that reached its end."""
        self._doubts[model] = _PROOF if sieve.unopened else max(self._doubts[model] - 1, 0)


class Sieve:
    """Some templates write the opening tag themselves, so that only the closing one comes.

    `unopened` says that this reply was such a one. With `wary`, text is held until that is known.
    """

    def __init__(self, *, wary: bool) -> None:
        self.text = ""  # the answer so far
        self.unopened = False
        self._wary = wary
        self._given = 0  # how much of `text` has been returned
        self._tail = ""  # may be the beginning of a tag
        self._aside = ""  # from an opening tag in mid-answer, which may only be a mention
        self._thinking = self._tagged = self._cut = False

    def trust(self) -> None:
        """The server sends thoughts in a field of their own."""
        self._wary = False

    def cut(self) -> None:
        """The reply broke off, so what is still held may be thoughts."""
        self._cut = True
        if self._wary and not self._tagged:
            self.text = self._tail = ""

    def feed(self, delta: str, *, last: bool = False) -> str:
        """The text that is safe to show now."""
        delta, self._tail, retracted = self._tail + delta, "", False
        start = delta.rfind("<", -len(CLOSE))
        ending = delta[start:] if start >= 0 and not last else ""
        if ending not in ("", OPEN, CLOSE) and (
            OPEN.startswith(ending) or CLOSE.startswith(ending)
        ):
            delta, self._tail = delta[:start], ending
        for piece in _TAG.split(delta):
            tag = piece in (OPEN, CLOSE) and (self._thinking or not self._in_code)
            if tag and piece == CLOSE and not self._tagged:
                retracted, self.unopened, self.text, self._given = self._given > 0, True, "", 0
            if tag:
                self._thinking, self._tagged = piece == OPEN, True
            elif not self._thinking:
                self.text += piece if self.text else piece.lstrip()
            self._aside = self._aside + piece if self._thinking and self.text else ""
        if last and not self._cut:  # thoughts would have been closed
            self.text, self._aside = self.text + self._aside, ""
        if self._wary and not (self._tagged or last):
            return ""
        new, self._given = self.text[self._given :], len(self.text)
        return Instead(new) if retracted else new

    @property
    def _in_code(self) -> bool:
        """Between backticks, a tag is only being quoted."""
        return len(_TICK.findall(self.text, self.text.rfind("\n") + 1)) % 2 == 1
