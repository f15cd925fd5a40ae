"""The lines of a PDF: their reading order, their size of type, and which are running headers."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_double
from dataclasses import dataclass
from itertools import groupby

from pypdfium2 import PdfTextPage, raw

from knowledge.importing.text import one_line

GLYPH_FORMS = re.compile("[\u2f00-\u2fdf\ufb00-\ufdff\ufe70-\ufefc]+")  # such as the ligature ﬁ
RTL = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"  # digits aside
RTL_LETTER = re.compile(f"[{RTL}]")
RTL_RUN = re.compile(f"[{RTL}]+(?: [{RTL}]+)*")
LTR_RUN = re.compile(rf"[^\W{RTL}]+(?:(?:[-.,:/@'+]+|(?<!\d) | (?!\d))[^\W{RTL}]+)*")
MIRRORED = str.maketrans("()[]«»", ")(][»«")
APART = 2.5  # times the size of type: further than a table's repeated header is from its rows
FEWEST_PAGES = 3


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    size: float
    page: int
    height: int  # above the foot of the page


def lines(page: PdfTextPage, number: int) -> Iterator[Line]:
    offset = 0
    for text in page.get_text_range(errors="replace").split("\r\n"):
        start, offset = offset, offset + _length(text) + 2
        if not text.strip():
            continue
        first, last = (
            raw.FPDFText_GetCharIndexFromTextIndex(page, position)
            for position in (
                offset - 2 - _length(text.lstrip()),
                start + _length(text.rstrip()) - 1,
            )
        )
        if RTL_LETTER.search(text):
            text = _as_read(_as_drawn(page, first, last))
        text = GLYPH_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)
        # The smaller end, so that a dropped capital or a large bullet makes no heading.
        size = min(_size(page, first), _size(page, last))
        yield Line(one_line(text), size, number, _height(page, first))


def without_repeats(lines: list[Line]) -> list[Line]:
    """What most pages have at their edge, page number aside, is kept only the first time."""
    pages = [list(page) for _, page in groupby(lines, lambda line: line.page)]
    alike: defaultdict[tuple[int, str], list[Line]] = defaultdict(list)
    for line in (line for page in pages for line in _edges(page)):
        for text in {line.text, re.sub(rf"\b{line.page}\b", "", line.text, count=1)}:
            alike[line.height, text].append(line)
    enough = max(FEWEST_PAGES, len(pages) // 2 + 1)
    repeats = {line for same in alike.values() if len(same) >= enough for line in same[1:]}
    return [line for line in lines if line not in repeats]


def _edges(page: list[Line]) -> Iterator[Line]:
    """The highest and the lowest lines, where they stand apart from the rest."""
    heights = sorted({line.height for line in page})
    if len(heights) > 1:
        gaps = {heights[0]: heights[1] - heights[0], heights[-1]: heights[-1] - heights[-2]}
        yield from (line for line in page if gaps.get(line.height, 0) > APART * line.size)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2  # as PDFium counts


def _matrix(page: PdfTextPage, index: int) -> raw.FS_MATRIX:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(page, index, matrix)
    return matrix


def _size(page: PdfTextPage, index: int) -> float:
    matrix = _matrix(page, index)
    return round(raw.FPDFText_GetFontSize(page, index) * math.hypot(matrix.c, matrix.d), 1)


def _height(page: PdfTextPage, index: int) -> int:
    x, y = c_double(), c_double()
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    return round(y.value)


def _as_drawn(page: PdfTextPage, first: int, last: int) -> str:
    """A line from left to right.

    PDFium's own order of Arabic letters depends on the program that made the file, and is often
    backwards. Their places on the page are always right.
    """
    direction, box = _matrix(page, first), raw.FS_RECTF()

    def place(index: int) -> float:
        raw.FPDFText_GetLooseCharBox(page, index, box)
        return (box.left + box.right) * direction.a + (box.top + box.bottom) * direction.b

    letters = [(place(i), chr(raw.FPDFText_GetUnicode(page, i))) for i in range(first, last + 1)]
    words = [
        sorted(word, key=lambda letter: letter[0])  # the letters of a ligature share a place
        for space, word in groupby(letters, lambda letter: letter[1].isspace())
        if not space
    ]
    return " ".join("".join(letter for _, letter in word) for word in sorted(words))


def _as_read(drawn: str) -> str:
    if 2 * len(RTL_LETTER.findall(drawn)) < sum(map(str.isalpha, drawn)):
        return RTL_RUN.sub(lambda run: run[0][::-1], drawn)
    return LTR_RUN.sub(lambda run: run[0][::-1], drawn[::-1].translate(MIRRORED))
