"""Blocks into pieces: cut at headings, then between sentences; table rows keep their header."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple
from urllib.parse import quote

from knowledge.importing.blocks import Block, Heading, Note, Piece, Prose, Record, Table
from knowledge.importing.text import clean, one_line, web_address

SIZE = 800
SMALL = SIZE // 6  # too little to stand alone
ENTRY_SIZE = 3000
HEADING_SIZE = 200
TITLE_SIZE = 500

# Where to cut, from best to worst. A bare line break ranks low: it is often in mid-sentence.
BOUNDARIES = [
    re.compile(r"\n[ \t]*\n"),
    re.compile(r"\n(?=[ \t]*(?:[-*+•]|\d{1,3}[.)])\s)|[.!?؟…]\n"),
    re.compile(r"[.!?؟…][\"'»”)]?\s(?![a-zа-яà-ÿ0-9])|[。！？][”」）]?"),
    re.compile(r"[.!?؟…]\s"),
    re.compile(r"\n"),
    re.compile(r"[ \t，；、]"),
]


class _Run(NamedTuple):
    text: str
    page: int | None
    table: bool  # Whether it holds one.


def split(blocks: Iterable[Block], title: str, address: str = "") -> Iterator[Piece]:
    """Cut a document called `title`. All of its words end up in a piece's title or content.

    With its `address`, a piece links to the nearest heading above it that has an anchor.
    """
    path: list[Heading] = []
    section: list[Prose | Table | Note] = []
    for block in blocks:
        match block:
            case Heading(text, _, page) if len(clean(text)) > HEADING_SIZE:
                section.append(Prose(text, page))
            case Heading(text, level) if one_line(text):
                below = [above for above in path if above.level < level] + [block]
                # Unless the next title has room for this path, it must be carried here.
                closed = _depth(path) >= level or len(_label(title, below)) > TITLE_SIZE
                yield from _section(title, address, path, section, closed=closed)
                path, section = below, []
            case Prose(text) | Note(text) if text.strip():
                section.append(block)
            case Table():
                section.append(block)
            case Record():
                yield from _entry(block)
    yield from _section(title, address, path, section, closed=True)


def cut(text: str, size: int = SIZE) -> Iterator[str]:
    """Runs of at most `size` characters, each ending at the best boundary within its reach."""
    text, start = text.strip(), 0
    while start < len(text):
        end = len(text)
        if end - start > size:
            # Stopping short of the end spares the last run from being a few stray words.
            end = _boundary(text, start + size // 4, min(start + size, end - size // 6))
        if run := text[start:end].strip():
            yield run
        start = end


def _boundary(text: str, earliest: int, latest: int) -> int:
    for pattern in BOUNDARIES:
        if ends := [match.end() for match in pattern.finditer(text, earliest, latest)]:
            return ends[-1]
    return latest


def _depth(path: list[Heading]) -> int:
    return path[-1].level if path else -1


def _label(title: str, path: list[Heading]) -> str:
    names = filter(None, map(one_line, [title, *(heading.text for heading in path)]))
    return " › ".join(name for name, _ in groupby(names))


def _section(
    title: str,
    address: str,
    path: list[Heading],
    blocks: list[Prose | Table | Note],
    *,
    closed: bool,
) -> Iterator[Piece]:
    shown = _runs(block for block in blocks if not isinstance(block, Note))
    if path and closed and not shown:  # no other piece would carry this heading
        shown = _runs([Prose(path[-1].text, path[-1].page)])
    label = _label(title, path)
    if len(label) > TITLE_SIZE:
        label = "…" + label[1 - TITLE_SIZE :]
    anchor = next((heading.anchor for heading in path[::-1] if heading.anchor), "")
    url = web_address(f"{address}#{quote(anchor, safe=':/')}") if address and anchor else ""
    yield from (Piece(label, run.text, run.page, url) for run in _joined(shown))
    notes = (Prose(block.text, block.page) for block in blocks if isinstance(block, Note))
    yield from (Piece(label, run.text, run.page, note=True) for run in _runs(notes))


def _runs(blocks: Iterable[Prose | Table]) -> list[_Run]:
    """As much of a page at a time as fits."""
    runs: list[_Run] = []
    for block in blocks:
        table = isinstance(block, Table)
        for part in _parts(block):
            if runs and runs[-1].page == block.page and len(runs[-1].text) + len(part) + 2 <= SIZE:
                last = runs.pop()
                runs.append(_Run(f"{last.text}\n\n{part}", block.page, last.table or table))
            else:
                runs.append(_Run(part, block.page, table))
    return runs


def _joined(runs: list[_Run]) -> list[_Run]:
    """A small run of prose joins its neighbour, and the two are cut again if they are too long."""
    joined = runs[:1]
    for run in runs[1:]:
        last = joined[-1]
        # A fragment cites one page, so only a sentence that runs over may join two.
        runs_over = run.text[0].islower() and (last.text[-1].isalpha() or last.text[-1] == ",")
        small = min(len(last.text), len(run.text)) < SMALL
        if small and not (last.table or run.table) and (last.page == run.page or runs_over):
            text = last.text + ("\n\n" if last.page == run.page else " ") + run.text
            page = (last if len(last.text) >= len(run.text) else run).page
            joined[-1:] = [_Run(part, page, False) for part in cut(text)]
        else:
            joined.append(run)
    return joined


def _entry(entry: Record) -> Iterator[Piece]:
    title, text = one_line(entry.title), clean(entry.text).strip()
    if len(title) > TITLE_SIZE:
        title, text = title[: TITLE_SIZE - 1] + "…", f"{title}\n\n{text}"
    for content in cut(text, ENTRY_SIZE if len(text) <= ENTRY_SIZE else SIZE):
        yield Piece(title, content, url=web_address(entry.url), note=bool(entry.columns))


def _parts(block: Prose | Table) -> Iterator[str]:
    if isinstance(block, Prose):
        yield from cut(clean(block.text))
        return
    title = one_line(block.title)
    if len(title) > HEADING_SIZE:  # too long to repeat
        yield from cut(title)
        title = ""
    title = title and f"{title}\n\n"
    if any(len(clean(name)) > HEADING_SIZE for name in block.header):  # text, not columns' names
        block = Table([""] * len(block.header), [block.header, *block.rows])
    head = f"{title}{_line(block.header)}\n|{' --- |' * len(block.header)}"
    room = SIZE - len(head) - 1
    if not any(len(_line(row)) <= room for row in block.rows):
        # No part will have the header, and a long row names only the columns that it fills.
        unfilled = [
            name
            for n, name in enumerate(block.header)
            if not any(one_line(row[n]) for row in block.rows if n < len(row))
        ]
        if any(map(one_line, unfilled)) or len(unfilled) == len(block.header):
            yield from cut(title + _line(unfilled))
    for fits, rows in groupby(block.rows, lambda row: len(_line(row)) <= room):
        if fits:
            yield from (f"{head}\n{lines}" for lines in _pack(map(_line, rows), "\n", room))
        else:
            yield from (part for row in rows for part in _long_row(title, block.header, row))


def _long_row(title: str, header: Sequence[str], row: Sequence[str]) -> Iterator[str]:
    """A row too long to stand under its header: each cell follows the name of its column."""
    lines = [
        f"{one_line(name)}: {run}" if name else run
        for name, cell in zip_longest(header[: len(row)], row, fillvalue="")
        for run in cut(clean(cell), SIZE - len(title) - 2 * HEADING_SIZE - 3)
    ]
    # The first cell usually says what the row is about, so it opens every part.
    subject = lines.pop(0) + "\n" if len(lines) > 1 and len(lines[0]) <= HEADING_SIZE else ""
    return (title + subject + part for part in _pack(lines, "\n", SIZE - len(title + subject)))


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(one_line(cell).replace("|", r"\|") for cell in cells) + " |"


def _pack(parts: Iterable[str], separator: str, size: int) -> Iterator[str]:
    packed = ""
    for part in parts:
        if packed and len(packed) + len(separator) + len(part) > size:
            yield packed
            packed = ""
        packed = f"{packed}{separator}{part}" if packed else part
    if packed:
        yield packed
