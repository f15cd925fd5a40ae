"""What presentations share: a slide is a page, under its own title."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from knowledge.importing.blocks import Block, Heading, Omission, Unread

LEVEL = 2


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    def shared(self, other: "Box") -> float:
        """The area that both take up."""
        right = min(self.left + self.width, other.left + other.width)
        bottom = min(self.top + self.height, other.top + other.height)
        return max(right - max(self.left, other.left), 0) * max(
            bottom - max(self.top, other.top), 0
        )


def is_covered(text: Box, later: Sequence[Box]) -> bool:
    """Whether a picture or a filled shape lies over most of it. It may yet be transparent."""
    return any(text.shared(box) > 0.75 * text.width * text.height for box in later)


def arranged(blocks: list[Block], hidden: list[int]) -> Iterator[Block]:
    yield from (Omission(str(page)) for page in hidden)
    yield from (block for block in blocks if isinstance(block, Unread))
    read = (block for block in blocks if not isinstance(block, Unread))
    for page, group in groupby(read, lambda block: getattr(block, "page", None)):
        slide = list(group)
        # The title may be drawn last. A slide with none is not part of the one before it.
        titles = [block.text for block in slide if isinstance(block, Heading)]
        if page and (any(titles) or len(slide) > len(titles)):
            yield Heading(" ".join(titles).strip() or str(page), LEVEL, page)
            yield from (block for block in slide if not isinstance(block, Heading))
