"""What changed between two texts: the changed lines, with the changed words marked."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq, itemgetter
from typing import Any

_WORDS = re.compile(r"[\u3400-\u9fff]| ?[^\W\u3400-\u9fff]+|.", re.DOTALL)
# difflib is slow on long input, so changes share this many words; a longer one shows as one block.
COMPARED = 300
CONTEXT = 2  # lines

Piece = tuple[str, str]  # "span", "del" or "ins", and its text


def diff(old: str, new: str) -> list[Piece]:
    before, after = _lines(old), _lines(new)
    pieces: list[Piece] = []
    groups = list(SequenceMatcher(None, before, after).get_grouped_opcodes(CONTEXT))
    rewritten = sum(kind == "replace" for group in groups for kind, *_ in group)
    limit = COMPARED // max(rewritten, 1)
    for group in groups:
        if pieces:
            pieces.append(("span", "…\n"))
        for kind, a, b, c, d in group:
            removed, added = "".join(before[a:b]), "".join(after[c:d])
            pieces += [("span", added)] if kind == "equal" else _by_word(removed, added, limit)
    runs = groupby((piece for piece in pieces if piece[1]), itemgetter(0))
    return [(tag, "".join(text for _tag, text in run)) for tag, run in runs]


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.splitlines()]


def _by_word(old: str, new: str, limit: int) -> Iterator[Piece]:
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    start = _shared(before, after)
    end = _shared(before[start:][::-1], after[start:][::-1])
    removed, added = before[start : len(before) - end], after[start : len(after) - end]
    changes: Any = [("replace", 0, len(removed), 0, len(added))]
    if max(len(removed), len(added)) <= limit:
        changes = SequenceMatcher(None, removed, added).get_opcodes()
    yield "span", "".join(after[:start])
    for kind, a, b, c, d in changes:
        if kind != "equal":
            yield "del", "".join(removed[a:b])
        yield "span" if kind == "equal" else "ins", "".join(added[c:d])
    yield "span", "".join(after[len(after) - end :])


def _shared(one: list[str], other: list[str]) -> int:
    """How many words both begin with."""
    return sum(1 for _ in takewhile(bool, map(eq, one, other)))
