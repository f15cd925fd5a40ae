"""A file's bytes into the pieces of a document, or a refusal that says why not."""

import datetime
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from importlib import import_module
from pathlib import PurePath
from types import ModuleType

from django.utils.translation import gettext_lazy as _

from knowledge.importing import boilerplate, limits
from knowledge.importing.blocks import (
    Block,
    Content,
    Heading,
    Omission,
    Piece,
    Prose,
    Record,
    Unread,
)
from knowledge.importing.formats import media_type_of, reader_for
from knowledge.importing.limits import NoText, Refused
from knowledge.importing.noise import without_noise
from knowledge.importing.splitting import HEADING_SIZE, split
from knowledge.importing.text import one_line, web_address

# Raise it when the readers give a different text: every file is then read at its next import.
READERS = 1
NO_TEXT = _("The file holds no text.")


@dataclass(frozen=True)
class File:
    """What a source hands over."""

    data: bytes
    media_type: str
    title: str  # Used if the file gives itself none.
    name: str = ""
    modified: datetime.date | None = None
    repeated: frozenset[str] = frozenset()  # The lines of its source's menus and footers.
    address: str = ""  # Where it is on the web, whatever it says itself.
    styles: Mapping[str, str] = field(default_factory=dict)  # A web page's sheets, by reference.

    @property
    def digest(self) -> str:
        context = [*sorted(self.repeated), *self.styles.values()]
        return sha256(self.data + "\n".join(context).encode()).hexdigest()

    @classmethod
    def named(cls, name: str, data: bytes, modified: datetime.date | None = None) -> "File":
        """For a source that knows only a file's name."""
        path = PurePath(name)
        return cls(data, media_type_of(name), path.stem, path.name, modified)


@dataclass(frozen=True)
class Reading:
    title: str
    url: str
    pieces: list[Piece]
    omitted: list[str]
    private: list[str]  # The columns of a FAQ that stay for staff.
    unread: list[Unread]
    date: datetime.date | None
    unvetted: bool
    repeated: list[str]  # The paragraphs left out as its source's menus and footers.


def read(file: File) -> Reading:
    if not file.data:
        raise NoText(NO_TEXT)
    reader = _reader(file.media_type).read
    content: Content = reader(file.data, file.styles) if file.styles else reader(file.data)
    blocks = without_noise(content.blocks)
    title = one_line(content.title) or _top_heading(blocks) or one_line(file.title)
    title = title[:HEADING_SIZE]
    pieces, repeated = boilerplate.trim(
        [*_within_limit(split(blocks, title, file.address))], file.repeated
    )
    unread = dict.fromkeys(
        replace(block, place=one_line(block.place)[:HEADING_SIZE])
        for block in blocks
        if isinstance(block, Unread)
    )
    if not pieces and not any(each.kind == "scan" for each in unread):  # Scans can be transcribed.
        raise NoText(NO_TEXT)
    omitted = [one_line(block.place) for block in blocks if isinstance(block, Omission)]
    columns = dict.fromkeys(
        n for block in blocks if isinstance(block, Record) for n in block.columns
    )
    url, private = web_address(file.address or content.url), [*map(one_line, columns)]
    unvetted = content.unvetted or any(each.kind in ("condition", "cover") for each in unread)
    return Reading(
        title, url, pieces, omitted, private, [*unread], content.date, unvetted, repeated
    )


def picture(media_type: str, data: bytes, page: int) -> bytes:
    """A JPEG of a page that the reader found to be a scan."""
    return _reader(media_type).picture(data, page)


def _reader(media_type: str) -> ModuleType:
    return import_module(f"{__package__}.readers.{reader_for(media_type)}")


def _top_heading(blocks: list[Block]) -> str:
    """The heading that opens the document, if all the others are below it."""
    read = (block for block in blocks if not isinstance(block, Unread))  # A logo may come first.
    first = next((b for b in read if not isinstance(b, Prose) or b.text.strip()), None)
    tops = [block for block in blocks if isinstance(block, Heading) and block.level == 1]
    return one_line(tops[0].text) if tops == [first] else ""


def _within_limit(pieces: Iterable[Piece]) -> Iterator[Piece]:
    count = 0
    for piece in pieces:
        count += not piece.note
        if count > limits.FRAGMENTS:
            raise Refused(
                _("The file makes more than %(count)d fragments. Split it."), count=limits.FRAGMENTS
            )
        yield piece
