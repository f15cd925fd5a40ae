"""Separate what was heard from what is answered, when one model call writes both."""

import re

OPEN, CLOSE = "<transcript>", "</transcript>"
NO_SPEECH = "NO_SPEECH"

INSTRUCTION = (
    "The user's question is in the audio. Before anything else, write what they said, word for "
    f"word and in their language, between {OPEN} and {CLOSE}. Do this once. Then treat it as a "
    "typed question. No passages were looked up for it, so call search_knowledge before you state "
    "any fact about the organisation. Your answer will be read aloud: open with a short sentence. "
    f"If nobody speaks in the audio, write {OPEN}{NO_SPEECH}{CLOSE}, call no tool, and say in one "
    "sentence that you heard nothing."
)

_TAG = re.compile(f"({OPEN}|{CLOSE})", re.IGNORECASE | re.ASCII)
_SILENCE = re.compile(r"\W*(no[_ ]speech\W*)?", re.IGNORECASE)


def spoken_words(written: str) -> str:
    """What the model wrote down, or "" if that was its way of reporting silence."""
    return "" if _SILENCE.fullmatch(written) else written.strip()


class Splitter:
    """Takes the model's text for one question, in any pieces, and gives back the answer alone.

    Only text after an opening tag is held back, so a model that ignores the format still streams.
    """

    def __init__(self) -> None:
        self.transcript: str | None = None
        self.restart()

    def restart(self) -> None:
        """Forget the response under way. A transcript already known has been sent, and stays."""
        self._tail = ""  # may be the beginning of a tag
        self._heard: list[str] | None = None  # a list while between the tags
        self._answering = False

    def feed(self, delta: str) -> str:
        """The answer text that is safe to show now."""
        text = self._tail + delta
        cut = _unfinished_tag(text)
        self._tail = text[cut:]
        return "".join(map(self._take, _TAG.split(text[:cut])))

    def end(self, *, calls: bool) -> str:
        """Close one response, which may have asked for tools, and return what was held back."""
        # Beyond two characters, the tail is a tag that was cut short rather than part of a text.
        rest = self._take(self._tail if len(self._tail) <= 2 else "")
        if self._heard is not None:
            # Never closed. Before a tool call it can only be the transcript; otherwise the
            # answer is somewhere in it, and showing too much beats showing nothing.
            rest = "" if calls else spoken_words("".join(self._heard))
            if not rest:
                self._take(CLOSE)
        self.restart()
        return rest

    def _take(self, piece: str) -> str:
        if piece.lower() == OPEN:
            self._heard = self._heard or []
        elif piece.lower() == CLOSE:
            if self._heard is not None and self.transcript is None:
                self.transcript = spoken_words("".join(self._heard))
            self._heard = None
        elif self._heard is not None:
            self._heard.append(piece)
        elif self._answering:
            return piece
        elif shown := piece.lstrip():
            self._answering = True
            return shown
        return ""


def _unfinished_tag(text: str) -> int:
    """Where the text's ending could still grow into a tag; its length if it cannot."""
    start = text.rfind("<", -len(CLOSE))
    ending = text[start:].lower()
    growing = start >= 0 and any(tag != ending and tag.startswith(ending) for tag in (OPEN, CLOSE))
    return start if growing else len(text)
