"""Ways to recognise a text after it has been retitled, cut up or partly reworded."""

import re
from collections.abc import Iterable, Sequence
from heapq import nsmallest
from itertools import islice, pairwise
from zlib import crc32

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")  # An ideograph counts as a word.
IDEOGRAPHS = re.compile(r"[\u3040-\u9fff]{2}")
SKETCH_SIZE = 256
SKETCHED = 100  # The fragments that stand for a long document.
ALIKE = 0.5  # The share of phrases that makes a file a later version of one that has gone.
SAME = 0.9  # The share that makes it a copy of one that is still there.


def code(text: str) -> int:
    return crc32(text.encode())


def words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def phrases(text: str) -> frozenset[int]:
    """Every run of three words. A shorter text is one phrase."""
    found = words(text)
    return frozenset(code(" ".join(found[n : n + 3])) for n in range(max(len(found) - 2, 1)))


def stems(text: str) -> frozenset[str]:
    """What tends to outlast a rewording: figures, the starts of long words, pairs of ideographs."""
    found = words(text)
    pairs = (a + b for a, b in pairwise(found) if IDEOGRAPHS.fullmatch(a + b))
    return frozenset([*(w[:5] for w in found if len(w) > 4 or w.isdecimal()), *pairs])


def heading(title: str) -> str:
    """A fragment's title without its document's."""
    return title.split(" › ", 1)[-1].casefold()


def outline(fragments: Iterable[tuple[str, str]]) -> list[int]:
    """The code of each heading and each text, from titles and texts."""
    return [*{code(part) for title, text in fragments for part in (heading(title), text)}]


def sketch(texts: Iterable[str]) -> list[int]:
    """A sample of a document's phrases. The lowest codes are the same sample in any document."""
    return nsmallest(SKETCH_SIZE, {p for text in islice(texts, SKETCHED) for p in phrases(text)})


def overlap(one: Sequence[int], other: Sequence[int]) -> float:
    """From their sketches, the share of the shorter document that is in the longer."""
    last = min((each[-1] for each in (one, other) if len(each) == SKETCH_SIZE), default=2**32)
    few, many = sorted(({n for n in each if n <= last} for each in (one, other)), key=len)
    # A few words inside a long document do not make the two alike.
    return len(few & many) / max(len(few), min(len(many), 20), 1)
