"""Text that nobody can read: too small, or in the colour of what is behind it."""

import re

from django.utils.text import Truncator

from knowledge.importing.blocks import Block, Omission, Unread

WHITE, BLACK = "FFFFFF", "000000"
BACKDROP = "?"  # A page with a picture or a shape somewhere behind its text.
SMALLEST = 2.5  # points
CLOSE = 10  # of 255, in each of red, green and blue


class Faint:
    """Remembers what it found, for the import's report."""

    def __init__(self) -> None:
        self.found: dict[Block, None] = {}

    def hides(self, text: str, ink: str, paper: str, size: float | None) -> bool:
        if not text.strip():
            return False
        if hidden := is_faint(ink, paper, size):
            self.found[quoted(text)] = None
        elif paper == BACKDROP and is_faint(ink, WHITE):
            self.doubt()
        return hidden

    def doubt(self, page: int | None = None) -> None:
        self.found[Unread("cover", page=page)] = None


def is_faint(ink: str, paper: str, size: float | None = None) -> bool:
    """A colour that is not known is an empty string."""
    if size is not None and size < SMALLEST:
        return True
    if not (ink and paper):
        return False
    from PIL.ImageColor import getrgb  # it would slow every start

    try:
        one, other = (
            getrgb(re.sub(r"^(?:\w\w)?([\dA-Fa-f]{6})$", r"#\1", c)) for c in (ink, paper)
        )
    except ValueError:
        return False
    return len(one) == len(other) and all(
        abs(a - b) <= CLOSE for a, b in zip(one, other, strict=True)
    )


def quoted(text: str) -> Omission:
    return Omission(f"“{Truncator(' '.join(text[:200].split())).chars(40, '…')}”")
