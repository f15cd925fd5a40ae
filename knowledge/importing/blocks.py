"""What every reader finds in a file, whatever its format, and the pieces that it becomes."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int
    page: int | None = None
    anchor: str = ""  # What follows `#` in a link to it.


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    page: int | None = None
    title: str = ""  # Its caption.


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


@dataclass(frozen=True, slots=True)
class Unread:
    """Something that a reader of the file sees, and that gave no text or left a doubt."""

    kind: (
        Literal["equation", "formula", "picture", "form", "scan", "attachment", "object"]
        | Literal["style", "condition", "cover", "tables"]
    )
    place: str = ""  # A cell, a heading or a file's name.
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Note:
    """Text for staff, whatever the document's audience, such as a speaker's notes."""

    text: str
    page: int | None = None


Block = Heading | Prose | Table | Record | Note | Omission | Unread


@dataclass(frozen=True)
class Content:
    """A reader's result, with the title, address and date that the file gives itself, if any."""

    blocks: Iterable[Block]
    title: str = ""
    url: str = ""
    date: datetime.date | None = None
    unvetted: bool = False  # It may hold hidden text, which its format does not tell apart.


@dataclass(frozen=True, slots=True)
class Piece:
    """A fragment to be. Its title is the heading path."""

    title: str
    content: str
    page: int | None = None
    url: str = ""
    note: bool = False  # For staff, whatever the document's audience.
