"""A streamed response's bytes, into events."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from .codec import decode
from .messages import Json

_OTHER_SSE_LINES = (b":", b"event:", b"id:", b"retry:")


class EventParser:
    """Reads `data:` lines, and also the bare JSON in which Gemini reports errors in mid-stream.

    SSE libraries skip those errors, and text-mode readers split lines at U+2028.
    """

    def __init__(self) -> None:
        self.done = False  # whether `[DONE]` came
        self._unended: list[bytes] = []
        self._bare: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[Json]:
        """The events that this chunk completes. An empty chunk marks the end.

        One at a time, so that the first fault is the one raised, wherever the chunks are cut.
        """
        lines = (chunk or b"\n").splitlines()
        tail = lines.pop() if chunk and chunk[-1] not in b"\r\n" else None
        if lines and self._unended:
            lines[0] = b"".join([*self._unended, lines[0]])
            self._unended = []
        if tail:
            self._unended.append(tail)

        for line in lines:
            line = line.removeprefix(BOM_UTF8)
            if line.startswith(b"data:"):
                if (data := line[5:].strip()) == b"[DONE]":
                    self.done = True
                elif data:
                    yield from decode(data)
            elif line and not line.startswith(_OTHER_SSE_LINES):
                self._bare.append(line)
        if not chunk and (bare := b"".join(self._bare).strip()):
            yield from decode(bare)
