"""PDF, laid out by liteparse. A heading is a line that a bookmark names, or one in larger type."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby

import pypdfium2 as pdfium
from django.utils.translation import gettext_lazy as _
from liteparse import LiteParse
from pypdfium2 import raw

from knowledge.importing.blocks import Block, Content, Heading, Prose, Table, Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers.pdf_layout import Layout
from knowledge.importing.readers.pdf_lines import Hyphens, Line, is_rtl, lines_of, running
from knowledge.importing.readers.pdf_page import Page
from knowledge.importing.readers.pdf_tables import Row
from knowledge.importing.text import iso_date, one_line

LARGER = 1.12
STAMP = 40  # characters: a scanner's stamp or a page number is not a page's text
LOGO = 0.05  # the share of a page below which a picture is not reported
PICTURE_SIDE = 2000  # pixels: about 170 to the inch on A4
NUMBERING = re.compile(r"^[\d. ]+")
CAPTION = re.compile(r"(Table|Tableau|Tabla|Таблица|Хүснэгт|جدول|表) ?\d", re.IGNORECASE)

Rank = tuple[float, int]  # Sorts headings from the most important down.


def read(data: bytes) -> Content:
    # PDFium opens it first: liteparse would hand anything but a PDF to LibreOffice.
    with _opened(data) as pdf:
        result = LiteParse(
            ocr_enabled=False,
            quiet=True,
            max_pages=len(pdf),
            extract_blocks=True,
            emit_word_boxes=True,
            extract_text_metadata=True,
            extract_form_fields=True,
            extract_vector_graphics=True,
            extract_links=False,
            skip_diagonal_text=True,
            keep_headers_footers=True,
        ).parse(data[max(data.find(b"%PDF-", 0, 1024), 0) :])
        pages = [Page(parsed, pdf) for parsed in result.pages]
        unread = [each for page in pages for each in _unread(page, pdf)]
        if sum(each.kind == "scan" for each in unread) == len(pages):
            return Content(unread)
        hyphens = Hyphens(result.text, result.producer or "")
        if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:  # its pages only ask for another viewer
            unread.append(Unread("form"))
        stamp = pdf.get_metadata_value("ModDate") or pdf.get_metadata_value("CreationDate")
        date = iso_date(stamp.removeprefix("D:")[:8])
        return Content([*_blocks(pages, _bookmarks(pdf), hyphens), *unread], date=date)


def picture(data: bytes, page: int) -> bytes:
    """A JPEG of a page, counted from 1."""
    with _opened(data) as pdf:
        pdf.init_forms()
        sheet = pdf[page - 1]
        bitmap = sheet.render(scale=(PICTURE_SIDE - 1) / max(sheet.get_size()))
        bitmap.to_pil().convert("RGB").save(output := BytesIO(), "JPEG", quality=80)
    return output.getvalue()


def _opened(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Refused(_("The PDF is encrypted. Save a copy without a password.")) from error
        raise


def _unread(page: Page, pdf: pdfium.PdfDocument) -> Iterator[Unread]:
    parsed, number = page.parsed, page.parsed.page_num
    length = sum(len(word.text) for word in page.words)
    boxes = (block.bbox for block in parsed.blocks or [] if block.kind == "figure")
    covered = [box.width * box.height / (parsed.width * parsed.height) for box in boxes if box]
    if length < STAMP and _is_drawn(pdf[number - 1], bare=not length):
        yield Unread("scan", page=number)
    elif any(LOGO < share < 0.9 for share in covered):  # a larger one is the page's background
        yield Unread("picture", page=number)
    if page.buried:
        yield Unread("cover", page=number)
    if _has_unread_field(page):
        yield Unread("form", page=number)


def _is_drawn(page: pdfium.PdfPage, *, bare: bool) -> bool:
    """Whether pictures fill half the page, or one without text shows more than a few rules."""
    width, height = page.get_size()
    bounds = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    if bare:
        return bool(bounds) or sum(1 for _each in page.get_objects()) > 5
    return bool(area > width * height / 2)


def _has_unread_field(page: Page) -> bool:
    """A typed value is in the page's text. Whether a box is ticked is not."""
    text = "".join(word.text for word in page.words) if page.parsed.form_fields else ""
    return _has_drawn_boxes(page) or any(
        field.type in ("checkbox", "radio")
        or not all(word in text for word in (field.value or "").split())
        for field in page.parsed.form_fields or []
    )


def _has_drawn_boxes(page: Page) -> bool:
    """A printed form keeps only the outline of each tick box, just before its label."""
    graphics = page.parsed.vector_graphics
    boxes = (shape.bbox for shape in (graphics.shapes if graphics else []) if shape.stroke)
    return any(
        0 < words[0].left - x - width < width and y < words[0].middle < y + height
        for x, y, width, height in boxes
        if 7 < width < 16 and abs(width - height) < 0.5
        for words in page.items.values()
        if words
    )


def _bookmarks(pdf: pdfium.PdfDocument) -> dict[tuple[int, str], int]:
    """The depth of each bookmark, by page and name."""
    return {
        (index + 1, _name(bookmark.get_title())): bookmark.level
        for bookmark in pdf.get_toc()
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None
    }


def _name(text: str) -> str:
    return NUMBERING.sub("", one_line(text)).casefold()


def _blocks(
    pages: list[Page], bookmarks: dict[tuple[int, str], int], hyphens: Hyphens
) -> Iterator[Block]:
    sizes: Counter[float] = Counter()
    for words in (words for page in pages for words in page.items.values() if words):
        sizes[words[0].size] += sum(len(word.text) for word in words)
    large = max(sizes, key=sizes.__getitem__, default=0) * LARGER
    repeats = running([(page.words, page.parsed.height) for page in pages], large)

    def rank(number: int, part: Line | list[Row]) -> Rank | None:
        if not isinstance(part, Line) or not any(map(str.isalpha, part.text)):
            return None
        if part.size > large:
            return -part.size, 0
        depth = bookmarks.get((number, _name(part.text))) if bookmarks else None
        return None if depth is None else (0, depth)

    parts: list[tuple[int, Rank | None, Line | list[Row]]] = []
    for number, page in enumerate(pages, 1):
        last = parts[-1][2] if parts else None
        layout = Layout(page).parts(repeats[number - 1], last if isinstance(last, list) else [])
        parts += [(number, rank(number, part), part) for part in layout]
    ranks = sorted({found for _page, found, _part in parts if found})
    levels = {found: level for level, found in enumerate(ranks, 1)}
    for (number, found), run in groupby(parts, lambda each: each[:2]):
        lines: list[Line] = []
        for _page, _rank, part in run:
            if isinstance(part, Line):
                lines.append(part)
                continue
            title = lines.pop().text if lines and CAPTION.match(lines[-1].text) else ""
            yield Prose(hyphens.joined(lines), number)
            yield _table(part, number, title, hyphens)
            lines = []
        if found:
            yield Heading(hyphens.joined(lines), levels[found], number)
        else:
            yield Prose(hyphens.joined(lines), number)


def _table(rows: list[Row], page: int, title: str, hyphens: Hyphens) -> Table:
    texts = [[one_line(hyphens.joined(lines_of(cell))) for cell in row] for row in rows]
    if is_rtl(" ".join(texts[0])):
        texts = [row[::-1] for row in texts]
    return Table(texts[0], texts[1:], page, title)
