"""The splitter: every word is kept, none is invented, and each piece can be stored."""

import random
import re
import zlib
from itertools import count, islice

from knowledge.importing.blocks import Heading, Note, Prose, Record, Table
from knowledge.importing.readers.markdown import split_markdown
from knowledge.importing.splitting import ENTRY_SIZE, SIZE, TITLE_SIZE, split
from tests.servers import SHARED

LONGEST = 80
# A byte over 127 stands for one of these. A number is that many words, each of them new.
PIECES = [
    *(1, 1, 1, 1, 8, 24, 24, 60, 150),
    *("\n", "\n\n", "\n# ", "\n## ", "\n### ", "\n===\n", " | ", "|\n|", "\n|-|-|\n", "\n|-|\n"),
    *("```", "- ", "> ", "    ", ". ", "。", "\xad", "\ud800", "\u2028", "\xa0", " \u0958" * 90),
    *("\1", "\1", "\2", "\2", "\3", "\3"),  # between blocks, rows and cells
]
WORD = re.compile(r"ж\d+ж")


def seeds():
    chance = random.Random(0)
    yield from (bytes(chance.choices(range(128, 256), k=30)) for _ in range(50))
    for file in islice((SHARED / "documents").rglob("*.md"), 30):
        yield file.read_text()[300:].encode("ascii", "ignore")


def check(data):
    numbers, text = count(), ""
    for byte in data[1:]:
        piece = chr(byte) if byte < 128 else PIECES[byte % 128 % len(PIECES)]
        if isinstance(piece, int):
            piece = "".join(f" ж{n}ж " for n in islice(numbers, piece))
        text += piece
    if zlib.crc32(data) % 500 == 0:  # a long one, only to be timed
        split_markdown((text + text[-6:] * 10_000)[:50_000], "Guide")
        return
    if sum(data[:1]) % 2:
        pieces, longest = split_markdown(text, "Guide"), SIZE
    else:
        pieces, longest = [*split(map(_block, text.split("\1")), "Guide")], ENTRY_SIZE
    for piece in pieces:
        assert piece.content.strip(), pieces
        assert len(piece.content) <= (SIZE if "Guide" in piece.title else longest), piece
        assert len(piece.title) <= TITLE_SIZE, piece
    kept = " ".join(f"{piece.title} {piece.content}" for piece in pieces)
    assert b"\0" not in kept.encode()
    found, written = set(WORD.findall(kept)), set(WORD.findall(text))
    assert found <= written, found - written
    if "<" not in text:  # comments and tags are left out on purpose
        assert found == written, (WORD.sub("w", text).replace(" w ", "w"), sorted(written - found))


def _block(text):
    first, *rows = text.split("\2")
    match len(text) % 4, rows:
        case 0, [_, *_]:
            return Record(first, " ".join(rows) + " Yes.")
        case _, [header, *others]:
            return Table(header.split("\3"), [row.split("\3") for row in others], title=first)
        case 0, _:
            return Note(text)
        case 1, _:
            return Prose(text, len(text) % 3)
    return Heading(text, len(text) % 6 + 1)
