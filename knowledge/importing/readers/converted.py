"""What anydoc reads of a document or of slides, into blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import anydoc

from knowledge.importing.blocks import Block, Heading, Note, Prose, Table, Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers.links import linked
from knowledge.importing.readers.merged import headed
from knowledge.importing.readers.office import ENCRYPTED, TOO_LARGE
from knowledge.importing.text import one_line, raised

# What anydoc would not tell, a reader writes into the text as one of these non-characters.
TITLE, CAPTION, SLIDE, FORM, OBJECT, EQUATION = map(chr, range(0xFDD0, 0xFDD6))
MARK = re.compile(f"[{TITLE}-{EQUATION}]")
ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def convert(data: bytes, kind: "anydoc.Format") -> anydoc.Document:
    try:
        return anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise Refused(ENCRYPTED) from error
    except anydoc.ResourceLimitError as error:
        raise Refused(TOO_LARGE) from error


def blocks(data: bytes, kind: "anydoc.Format", *, raise_italics: bool = False) -> list[Block]:
    document = convert(data, kind)
    walk = Walk(document, raise_italics)
    found = _captioned(list(walk.blocks(document.blocks)))
    return [*found, *walk.unread]


class Walk:
    """One pass through a document, which knows the heading and the slide that it is under."""

    def __init__(self, document: anydoc.Document, raise_italics: bool = False) -> None:
        self.raise_italics = raise_italics
        self.notes = {note.id: note for note in document.notes}
        self.citing: set[str] = set()
        self.heading = ""
        self.page: int | None = None
        self.unread: dict[Unread, None] = {}

    def blocks(self, source: Iterable[anydoc.Block]) -> Iterator[Block]:
        for block in source:
            if block.kind == "heading":
                yield from self._heading(block)
            elif block.kind == "block_quote" and self.page:  # how anydoc gives a speaker's notes
                yield Note(self.text(block.blocks or []), self.page)
            elif block.table:
                yield from self._table(block.table)
            elif (text := self.text([block])).startswith(SLIDE):
                self.page, self.heading = (self.page or 0) + 1, ""
            elif text:
                yield Prose(text, self.page)

    def _heading(self, block: anydoc.Block) -> Iterator[Block]:
        inlines = block.content or []
        text = self._inlines(each for each in inlines if not each.note_id)
        self.heading = one_line(MARK.sub("", text))
        # Each heading moves down a level, to leave the first to the document's title.
        yield Heading(self.heading, 1 if TITLE in text else (block.level or 1) + 1, self.page)
        if notes := self._inlines(each for each in inlines if each.note_id):
            yield Prose(notes, self.page)

    def _table(self, table: anydoc.Table) -> Iterator[Block]:
        cells = [slot.cell.blocks for row in table.grid for slot in row if slot.cell]
        headings = (len(cell) > 1 and any(b.kind == "heading" for b in cell) for cell in cells)
        if min(len(table.grid), max(map(len, table.grid))) < 2 or any(headings):
            yield from self.blocks(block for cell in cells for block in cell)  # it lays out a page
        elif rows := self._rows(table):
            yield replace(headed(rows), page=self.page)

    def _rows(self, table: anydoc.Table) -> list[list[str]]:
        rows: list[list[str]] = []
        for line in table.grid:
            rows.append(row := [])
            for slot in line:
                if cell := slot.cell:
                    row.append(MARK.sub("", self.text(cell.blocks)))
                else:
                    row.append(rows[slot.origin_row or 0][slot.origin_col or 0])
        width = max(map(len, rows), default=0)
        return [row + [""] * (width - len(row)) for row in rows if any(row)]

    def text(self, source: Iterable[anydoc.Block]) -> str:
        return "\n".join(filter(None, map(self._text, source)))

    def _text(self, block: anydoc.Block) -> str:
        if items := block.list:
            lines = (
                (item.marker_label or _marker(items.marker, number), self.text(item.blocks))
                for number, item in enumerate(items.items, items.start)
            )
            return "\n".join(f"{mark} {text}".replace("\n", "\n  ") for mark, text in lines if text)
        if block.table:
            return "; ".join(" / ".join(row) for row in self._rows(block.table))
        if block.kind == "math":
            return f"${block.text}$"
        if block.text:
            return self._reported(block.text)
        return self._inlines(block.content or []).strip() or self.text(block.blocks or [])

    def _inlines(self, inlines: Iterable[anydoc.Inline]) -> str:
        return self._reported("".join(map(self._inline, inlines)))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text" if not (inline.style and inline.style.strike):
                high = self.raise_italics and inline.style and inline.style.italic
                return raised(inline.text or "") if high else inline.text or ""
            case "link" if inline.target:
                return linked(self._inlines(inline.content or []), inline.target.value)
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "☒" if inline.checked else "☐"
            case "note_ref":
                return self._footnote(inline.note_id or "")
            case "image" if (inline.alt or "").startswith("Embedded object"):
                return EQUATION if "Equation" in (inline.alt or "") else OBJECT
            case "image":
                self.unread[Unread("picture", self.heading, self.page)] = None
        return ""

    def _footnote(self, name: str) -> str:
        """In brackets where it is cited, so that no cut can part the two."""
        if name not in self.notes or name in self.citing:
            return ""
        self.citing.add(name)
        text = one_line(self.text(self.notes[name].blocks))
        self.citing.remove(name)
        return f" ({text})" if text else ""

    def _reported(self, text: str) -> str:
        if not MARK.search(text):
            return text
        for mark, unread in {
            FORM: Unread("form", self.heading, self.page),
            OBJECT: Unread("object", self.heading, self.page),
            EQUATION: Unread("equation", self.heading, self.page),
        }.items():
            if mark in text:
                self.unread[unread], text = None, text.replace(mark, "")
        return text


def _marker(style: str, number: int) -> str:
    if style == "bullet":
        return "-"
    label = str(number)
    if style.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 4000:
        label = ""
        for letters, value in ROMAN.items():
            count, number = divmod(number, value)
            label += letters * count
    return f"{label.upper() if style.startswith('upper') else label}."


def _captioned(found: list[Block]) -> Iterator[Block]:
    """A caption becomes the title of the table under it, or else of the one above it."""
    for index, block in enumerate(found):
        if isinstance(block, Prose) and CAPTION in block.text:
            for near in (n for n in (index + 1, index - 1) if 0 <= n < len(found)):
                if isinstance(table := found[near], Table) and not table.title:
                    found[near] = replace(table, title=MARK.sub("", block.text))
                    found[index] = Prose("")
                    break
    for block in found:
        yield replace(block, text=MARK.sub("", block.text)) if isinstance(block, Prose) else block
