"""Running headers and footers, which would otherwise repeat in the fragments of every page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from knowledge.importing.readers.pdf_lines import Line

APART = 2.5  # times the size of type: further than a table's repeated header is from its rows
FEWEST_PAGES = 3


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
