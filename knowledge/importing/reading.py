"""A file's bytes into the pieces of a document, or a refusal that says why not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath

from django.utils.translation import gettext_lazy as _

from knowledge.importing import limits
from knowledge.importing.blocks import Block, Content, Entry, Heading, Omission, Piece, Prose
from knowledge.importing.limits import Refused
from knowledge.importing.splitting import HEADING_SIZE, split
from knowledge.importing.text import one_line, web_address

READERS = {
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "markdown",
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
    ".docx": "docx",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
}
NO_TEXT = _("The file holds no text.")


@dataclass(frozen=True)
class Reading:
    title: str
    url: str
    pieces: list[Piece]
    omitted: list[str]
    private: list[str]  # The columns of a FAQ that stay for staff.


def reader_for(name: str) -> str:
    if reader := READERS.get(PurePath(name).suffix.lower()):
        return reader
    raise Refused(_("This type of file is not supported. Use %(types)s."), types=" ".join(READERS))


def read(name: str, data: bytes) -> Reading:
    if not data:
        raise Refused(NO_TEXT)
    content: Content = import_module(f"{__package__}.readers.{reader_for(name)}").read(data)
    blocks = list(content.blocks)
    title = one_line(content.title) or _top_heading(blocks) or one_line(PurePath(name).stem)
    title = title[:HEADING_SIZE]
    pieces = list(_within_limit(split(blocks, title)))
    if not pieces:
        raise Refused(NO_TEXT)
    omitted = [one_line(block.place) for block in blocks if isinstance(block, Omission)]
    columns = dict.fromkeys(
        n for block in blocks if isinstance(block, Entry) for n in block.columns
    )
    return Reading(title, web_address(content.url), pieces, omitted, [*map(one_line, columns)])


def _top_heading(blocks: list[Block]) -> str:
    """The heading that opens the document, if all the others are below it."""
    first = next((b for b in blocks if not isinstance(b, Prose) or b.text.strip()), None)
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
