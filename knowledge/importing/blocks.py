"""What every reader finds in a file, whatever its format, and the pieces that it becomes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True, slots=True)
class Record:
    """Text that its author has already titled and cut to size, such as one answer of a FAQ."""

    title: str
    text: str
    url: str = ""
    columns: Sequence[str] = ()  # For a note on an answer, the columns that it comes from.


@dataclass(frozen=True, slots=True)
class Omission:
    """A page, a row or a column that was left out, which whoever imports the file should know."""

    place: str


Block = Heading | Prose | Table | Record | Omission


@dataclass(frozen=True)
class Content:
    """A reader's result, with the title and address that the file gives itself, if any."""

    blocks: Iterable[Block]
    title: str = ""
    url: str = ""


@dataclass(frozen=True, slots=True)
class Piece:
    """A fragment to be. Its title is the heading path."""

    title: str
    content: str
    page: int | None = None
    url: str = ""
    note: bool = False  # For staff, whatever the document's audience.
