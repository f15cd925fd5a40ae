"""The rows of a spreadsheet: a FAQ gives an entry for each question, anything else a table."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowledge.importing.blocks import Block, Heading, Omission, Record, Table
from knowledge.importing.splitting import HEADING_SIZE
from knowledge.importing.text import web_address

HEADER_WITHIN = 20  # filled rows: room for a title and notes above the header
# Column names in our languages, without case or accents.
QUESTION = re.compile(r"(questions?|preguntas?|вопросы?|асуулт|问题|(ال)?سوال)\b|q$")
ANSWER = re.compile(
    r"(answers?|res?ponses?|respuestas?|ответы?|хариулт|答案|回答|(ال)?(جواب|اجابة))\b|[ar]$"
)
TITLE = re.compile(r"(title|titre|titulo)$")
CONTENT = re.compile(r"(content|contenu|contenido)$")
LINK = re.compile(r"(url|link|lien|enlace|source|ссылка|холбоос|链接|(ال)?رابط)$")
SENTENCE = re.compile(r"(\s\S+){3}[.!]$|。$")  # four words: "Price incl. tax." is a name


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    """Where the data starts, its header, and for a FAQ the columns of question and answer."""

    start: int
    header: Row
    faq: tuple[int, int] | None = None


def layout(rows: Sequence[Row]) -> Layout:
    """Find the header among rows, none of which is blank."""
    top = rows[:HEADER_WITHIN]
    for index, row in enumerate(top):
        for names in ((QUESTION, ANSWER), (TITLE, CONTENT)):
            question, answer = (_column(row, name) for name in names)
            if question is not None and answer is not None:
                return Layout(index + 1, row, (question, answer))
    width = max(len(row.filled) for row in top)
    index = next(index for index, row in enumerate(top) if len(row.filled) > width / 2)
    while index + 1 < len(top) and _is_title(top[index], top[index + 1]):
        index += 1
    first, body = rows[index], rows[index + 1 :]
    if width == 2:
        question, answer = first.filled
        headless = Layout(index, Row(0, [""] * len(first.cells)), (question, answer))
        if _asks(first[question]) or SENTENCE.search(first[answer]):
            return headless
        if sum(_asks(row[question]) for row in body) > len(body) / 2:
            # A FAQ's header is not imported, so a row that may be an answer is not taken for it.
            named = all(map(_is_name, first.cells)) and not first[answer].endswith(".")
            return Layout(index + 1, first, (question, answer)) if named else headless
    return Layout(index + 1, first)


def _is_title(row: Row, below: Row) -> bool:
    """A title of several cells, such as a name and a date, stands apart from a wider header."""
    own, names = row.filled, below.filled
    wider = names[-1] > own[-1] or (names[0] == own[0] and len(names) > len(own))
    return wider and below.number > row.number + 1 and all(map(_is_name, below.cells))


def blocks(rows: Sequence[Row], found: Layout, sheet: str = "") -> Iterator[Block]:
    body = [row for row in rows[found.start :] if row.cells != found.header.cells]
    if found.faq:
        yield from _entries(body, found.header, *found.faq, sheet)
        return
    above = [cell for row in rows[: found.start - 1] for cell in row.cells if cell]
    yield Heading(sheet, 2)
    yield Heading(" ".join(above), 3)
    columns = sorted({column for row in (found.header, *body) for column in row.filled})
    cells = [[row[column] for column in columns[: len(row.cells)]] for row in body]
    yield Table([found.header[column] for column in columns], cells)


def place(sheet: str, part: int | str) -> str:
    return f"{sheet}!{part}" if sheet else str(part)


def _entries(
    rows: list[Row], header: Row, question: int, answer: int, sheet: str
) -> Iterator[Record | Omission]:
    link, title = _column(header, LINK), ""
    for row in rows:
        title = row[question] or title  # a question merged over several rows fills only the first
        if not row[answer]:
            yield Omission(place(sheet, row.number))
            continue
        url = web_address(row[link]) if link is not None else ""
        yield Record(title, row[answer], url)
        shown = question, answer, link if url else None
        if others := {n: header[n][:HEADING_SIZE] for n in row.filled if n not in shown}:
            notes = (f"{name}: {row[n]}" if name else row[n] for n, name in others.items())
            names = [name or str(n + 1) for n, name in others.items()]
            yield Record(title, "\n\n".join(notes), url, names)


def _column(row: Row, pattern: re.Pattern[str]) -> int | None:
    """The column whose name fits best: "Question" rather than "Question ID"."""
    names = [(len(cell), column) for column, cell in enumerate(row.cells) if _is(cell, pattern)]
    return min(names)[1] if names else None


def _is(cell: str, pattern: re.Pattern[str]) -> bool:
    if not _is_name(cell):
        return False
    letters = unicodedata.normalize("NFKD", cell.casefold().replace("_", " "))
    return bool(pattern.match("".join(c for c in letters if not unicodedata.combining(c))))


def _is_name(cell: str) -> bool:
    return not (len(cell) > 30 or any(map(str.isdigit, cell)) or _asks(cell))


def _asks(cell: str) -> bool:
    return cell.endswith(("?", "？", "؟"))
