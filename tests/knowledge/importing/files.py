"""Small PDF, Word and Excel files, made on the spot."""

from io import BytesIO

from openpyxl import Workbook
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from knowledge.importing.reading import File, read

SCAN = "a picture of a page"


def saved(document):
    buffer = BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def pdf(*pages, bookmarks=(), **options):
    """Each page is a list of lines, of (line, font size) pairs and of SCAN."""
    canvas = Canvas(BytesIO(), **options)
    for page in pages:
        for index, line in enumerate(page):
            text, size = (line, 10) if isinstance(line, str) else line
            if text == SCAN:
                canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
                continue
            canvas.setFont("Helvetica", size)
            canvas.drawString(40, 800 - 18 * index, text)
            if text in bookmarks:
                canvas.bookmarkPage(text)
                canvas.addOutlineEntry(text, text, bookmarks[text])
        canvas.showPage()
    return canvas.getpdfdata()


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def read_file(name, data):
    return read(File.named(name, data.encode() if isinstance(data, str) else data))


def pieces(name, data):
    """The titles and texts that a file gives."""
    return [(piece.title, piece.content) for piece in read_file(name, data).pieces]
