"""The tables of a spreadsheet: a FAQ gives an entry for each question, any other its rows."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, takewhile

from knowledge.importing.blocks import Block, Heading, Omission, Record, Table, Unread
from knowledge.importing.readers.links import linked
from knowledge.importing.readers.merged import tiered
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
FIGURE = re.compile(r"\W{0,3}\d[\W\d]*\w{0,4}\W?")  # with its unit, if that is short
YEAR = re.compile(r"20\d\d")


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    cells: Sequence[str]
    gap: int = 0  # The blank rows above it.
    bold: bool = False
    links: Mapping[int, str] = field(default_factory=dict)

    @property
    def filled(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    def __getitem__(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def with_link(self, column: int) -> str:
        return linked(self[column], self.links[column]) if column in self.links else self[column]


@dataclass(frozen=True)
class Layout:
    """Where the data starts, its header, and for a FAQ the columns of question and answer."""

    start: int
    header: Row
    faq: tuple[int, int] | None = None
    seams: tuple[
        tuple[int, str], ...
    ] = ()  # Each column, with its name, at which another table may start.


def layout(rows: Sequence[Row]) -> Layout:
    """Find the header among rows, none of which is blank."""
    top = rows[:HEADER_WITHIN]
    for index, row in enumerate(top):
        if faq := _faq_columns(row):
            return Layout(index + 1, row, faq)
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


def _faq_columns(row: Row) -> tuple[int, int] | None:
    for question_name, answer_name in ((QUESTION, ANSWER), (TITLE, CONTENT)):
        question = _column(row, question_name)
        if question is not None and (answer := _column(row, answer_name)) is not None:
            return question, answer
    return None


def _is_title(row: Row, below: Row) -> bool:
    """A title of several cells, such as a name and a date, stands apart from a wider header."""
    own, names = row.filled, below.filled
    wider = names[-1] > own[-1] or (names[0] == own[0] and len(names) > len(own))
    return wider and below.gap > 0 and all(map(_is_name, below.cells))


def tables(rows: Sequence[Row]) -> Iterator[tuple[Sequence[Row], Layout]]:
    """Cut a sheet wherever blank rows are followed by another header, or by its title."""
    start, above = 0, None
    for index, row in enumerate(rows):
        if len(row.filled) < 2:
            continue
        top = index
        while top > start and not rows[top].gap and len(rows[top - 1].filled) == 1:
            top -= 1
        if top == index > 1 and len(rows[top - 1].filled) == 1 and rows[top - 1].gap:
            top -= 1  # a title with a blank row on each side
        if above is None:
            # Until a table has a header and a row, what stands above may only be a title.
            if index > start and not row.gap and len(rows[index - 1].filled) > 1:
                found = layout(rows[start : index + 1])
                if start + found.start <= index:
                    above = found
        elif rows[top].gap and row.cells != above.header.cells and _opens(rows, top, index, above):
            yield rows[start:top], layout(rows[start:top])
            start, above = top, None
    if rows:
        yield rows[start:], layout(rows[start:])


def _opens(rows: Sequence[Row], top: int, index: int, above: Layout) -> bool:
    """Whether a row after a gap is a header. Mere rows of the same table may follow a gap too."""
    row, names = rows[index], [cell for cell in rows[index].cells if cell]
    if _faq_columns(row):
        return True
    below = list(takewhile(lambda each: not each.gap, rows[index + 1 : index + 4]))
    if not below or any(_asks(cell) for each in (row, *below) for cell in each.cells):
        return False
    figures = [name for name in names if FIGURE.fullmatch(name)]
    years = len(figures) > 1 and all(map(YEAR.fullmatch, figures))
    if figures and not (years and all(abs(int(a) - int(b)) == 1 for a, b in pairwise(figures))):
        return False
    if row.bold and not below[0].bold:
        return True
    if len(set(names)) < len(names) or any(map(SENTENCE.search, names)):
        return False
    over_figures = any(all(FIGURE.fullmatch(each[n]) for each in below) for n in row.filled)
    if above.faq:  # its other columns are for staff, and as a table they would not be
        return over_figures and (top < index or len(below) > 1)
    apart = rows[top].gap > 1 or row.filled[-1] > above.header.filled[-1]
    return over_figures or (apart and all(map(_is_name, names)))


def _side_by_side(rows: Sequence[Row], found: Layout) -> Iterator[tuple[Sequence[Row], Layout]]:
    """An empty column may be only a margin: two tables also differ in length or repeat a name.

    Failing that, they are guessed to be two if each has its own names and figures.
    """
    header, body = found.header, rows[found.start :]
    for last, first in pairwise([] if found.faq else header.filled):
        if first == last + 1 or any(any(row.cells[last + 1 : first]) for row in body):
            continue
        left, right = (_columns(rows, *span) for span in ((0, first), (first, None)))
        names = [set(filter(None, side)) for side in (header.cells[:first], header.cells[first:])]
        labels = [row[first] for row in right if row.number > header.number]
        if min(map(len, names)) < 2 or len(labels) < 2 or any(map(FIGURE.fullmatch, labels)):
            continue
        titled = max(left[0].number, right[0].number) < header.number
        if not all(labels):
            continue
        sure = titled or left[-1].number != right[-1].number or names[0] & names[1]
        if not sure:
            found = replace(found, seams=(*found.seams, (first, header[first])))
        if sure or all(_has_figures(side, header) for side in (left, right)):
            yield left, replace(layout(left), seams=found.seams)
            yield from _side_by_side(right, layout(right))
            return
    yield rows, found


def _has_figures(rows: Sequence[Row], header: Row) -> bool:
    body = [row for row in rows if row.number > header.number]
    return any(all(FIGURE.fullmatch(row[n]) for row in body) for n in header.filled)


def _columns(rows: Sequence[Row], start: int, end: int | None) -> list[Row]:
    """The rows with their other cells emptied."""
    kept = (replace(row, cells=[*[""] * start, *row.cells[start:end]]) for row in rows)
    return [row for row in kept if row.filled]


def blocks(rows: Sequence[Row], sheet: str = "") -> Iterator[Block]:
    parts = [part for table in tables(rows) for part in _side_by_side(*table)]
    for part, found in parts:
        body = [row for row in part[found.start :] if row.cells != found.header.cells]
        above = part[: found.start - bool(found.header.number)]
        if found.faq:
            # A title says nothing that an answer needs. More than a title is worth a word.
            more = (
                r
                for r in above
                if len(set(r.cells) - {""}) > 1 or SENTENCE.search(r.cells[r.filled[0]])
            )
            yield from (Omission(place(sheet, row.number)) for row in more)
            yield from _entries(body, found.header, *found.faq, sheet)
            continue
        title = " ".join(dict.fromkeys(cell for row in above for cell in row.cells if cell))
        columns = sorted({column for row in (found.header, *body) for column in row.filled})
        columns = sorted({*columns, *(n - 1 for n, _ in found.seams if n in columns)})  # the gap
        yield from (Unread("tables", place(sheet, name)) for _, name in found.seams)
        header, *cells = ([row.with_link(n) for n in columns] for row in (found.header, *body))
        yield Heading(sheet, 2)
        if len(parts) == 1:  # its title is the sheet's
            yield Heading(title, 3)
        yield Table(*tiered(header, cells), title=title if len(parts) > 1 else "")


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
        url = web_address(row.links.get(link, row[link])) if link is not None else ""
        shown = [question, answer, link if url else None]
        shown += [n for n in row.filled if n > answer and row[n] == row[answer]]  # merged with it
        url = url or web_address(row.links.get(question, ""))
        yield Record(title, row.with_link(answer), url)
        if others := {n: header[n][:HEADING_SIZE] for n in row.filled if n not in shown}:
            notes = (f"{name}: " * bool(name) + row.with_link(n) for n, name in others.items())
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
