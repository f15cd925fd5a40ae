"""Rich Text Format. anydoc knows nothing of hidden or deleted text, so it is given as struck."""

import re

from knowledge.importing.blocks import Content, Unread
from knowledge.importing.readers import converted

# Each pattern that rewrites takes an escaped backslash whole, so that it opens no control word.
HIDDEN = re.compile(rb"(\\\\)|\\(?:v|deleted)(?![a-z])")
SUPERSCRIPT = re.compile(rb"\\\\|(\\super(?![a-z])(?:\s*\\[a-z]++-?\d*+)*+\s*+)(?=[-\d])")
HEADING_STYLE = re.compile(rb" heading ([1-9]);}", re.IGNORECASE)
SWITCHED_OFF = re.compile(rb"\\(?:v|deleted|striked?)0")
COLOURS = re.compile(rb"\\colortbl([^}]*)")
WHITE = re.compile(rb"(?:\s*\\(?:red|green|blue)2(?:4[5-9]|5\d)){3}")


def read(data: bytes) -> Content:
    if not data.lstrip().startswith(rb"{\rtf") or not data.rstrip(b"\0 \t\r\n").endswith(b"}"):
        raise ValueError("it is not a whole RTF document")
    struck = HIDDEN.sub(lambda found: found[1] or rb"\strike", data)
    # The three now share a switch, so the end of one could show the rest of another.
    unsure = struck != data and bool(SWITCHED_OFF.search(data))
    marked = SUPERSCRIPT.sub(lambda found: found[0] + (b"^" if found[1] else b""), struck)
    # LibreOffice gives its heading styles a name, and no level.
    marked = HEADING_STYLE.sub(lambda h: rb"\outlinelevel%d" % (int(h[1]) - 1) + h[0], marked)
    doubts = [Unread("cover")] if _has_faint_type(data) else []
    return Content([*converted.blocks(marked, "rtf"), *doubts], unvetted=unsure)


def _has_faint_type(data: bytes) -> bool:
    """Words in white, or in two points or less. What is behind them is not known."""
    colours = table[1].split(b";") if (table := COLOURS.search(data)) else []
    faint = [b"fs[1-4]", *(b"cf%d" % n for n, each in enumerate(colours) if WHITE.search(each))]
    words = rb"(?:\s*+\\(?!par|cell)[a-z]++-?\d*+)*+\s*+[^{};]++(?![^{}]*;})"
    return bool(re.search(rb"\\(?:%b)(?!\d)%b" % (b"|".join(faint), words), data))
