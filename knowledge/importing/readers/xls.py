"""Excel 97 to 2003 workbooks."""

import struct
from collections.abc import Iterator
from io import StringIO
from itertools import pairwise

import xlrd
from xlrd.compdoc import CompDoc

from knowledge.importing.blocks import Content, Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers import workbook, xlsx
from knowledge.importing.readers.faint import WHITE, is_faint
from knowledge.importing.readers.numbers import Format, Number
from knowledge.importing.readers.office import COMPOUND_FILE, ENCRYPTED, LOCKED
from knowledge.importing.readers.workbook import Area, Grid
from knowledge.importing.text import raised

SUPERSCRIPT = SOLID = 1
OBJECT, CONDITION = 0x5D, 0x1B1  # Records that xlrd passes over.
CHART, TEXT_BOX, PICTURE = 5, 6, 8
CONTROLS = range(11, 13)  # Tick boxes and radio buttons.


def read(data: bytes) -> Content:
    if data.startswith(b"PK") or LOCKED in data:
        return xlsx.read(data)  # a newer workbook under the old name
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise Refused(ENCRYPTED) from error
        raise
    grids = [_grid(book, page) for page in book.sheets()]
    return Content([*workbook.blocks(grids), *_unread(data, book)])


def _unread(data: bytes, book: xlrd.Book) -> Iterator[Unread]:
    if data.startswith(COMPOUND_FILE):
        data = CompDoc(data, logfile=StringIO()).get_named_stream("Workbook") or b""
    at = 0
    while at + 4 <= len(data):
        record, size = struct.unpack_from("<HH", data, at)
        body, at = data[at + 4 : at + 4 + size], at + 4 + size
        if record == OBJECT and size > 5:
            if body[4] in (CHART, TEXT_BOX, PICTURE, *CONTROLS):
                yield Unread(
                    "picture" if body[4] == PICTURE else "form" if body[4] in CONTROLS else "object"
                )
        elif record == CONDITION and size >= 130 and body[9] & 6 == 4:  # It opens with a font.
            effects, ink, unchanged = struct.unpack_from("<I8xI4xI", body, 80)
            filled = body[9] & 32
            if effects & ~unchanged & 128 or (not filled and is_faint(_colour(book, ink), WHITE)):
                yield Unread("condition")


def _colour(book: xlrd.Book, index: int) -> str:
    return bytes(book.colour_map.get(index) or ()).hex()


def _grid(book: xlrd.Book, page: xlrd.sheet.Sheet) -> Grid:
    grid = Grid(page.name, hidden=bool(page.visibility))
    grid.hidden_rows = {n + 1 for n, row in page.rowinfo_map.items() if row.hidden}
    grid.hidden_columns = {n for n, column in page.colinfo_map.items() if column.hidden}
    grid.merged = [Area(top + 1, left, end, past - 1) for top, end, left, past in page.merged_cells]
    for (row, column), link in page.hyperlink_map.items():
        anchor = f"#{link.textmark}" if link.textmark else ""
        grid.links[row + 1][column] = link.url_or_path + anchor if link.type == "url" else ""
    for row, cells in enumerate(page.get_rows(), 1):
        for column, cell in enumerate(cells):
            if cell.value == "":
                continue
            style = book.xf_list[cell.xf_index]
            font, code = book.font_list[style.font_index], book.format_map.get(style.format_key)
            shape = Format(style.format_key, (code and code.format_str) or "")
            runs = page.rich_text_runlist_map.get((row - 1, column))
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                grid.numbers[row, column] = Number(cell.value, shape)
            elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
                grid.cells[row][column] = str(bool(cell.value)).upper()
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                grid.cells[row][column] = xlrd.error_text_from_code.get(cell.value, "#N/A")
            elif not shape.hides_text:
                text = (
                    _rich(book, cell.value, [(0, style.font_index), *runs]) if runs else cell.value
                )
                grid.cells[row][column] = text
            if style.background.fill_pattern == SOLID:
                paper = _colour(book, style.background.pattern_colour_index)
            else:
                paper = "" if style.background.fill_pattern else WHITE
            faint = is_faint(_colour(book, font.colour_index), paper, font.height / 20)
            grid.struck.update([(row, column)] if (font.struck_out or faint) and not runs else [])
            grid.bold.update([(row, column)] if font.bold else [])
    grid.format_numbers(bool(book.datemode))
    return grid


def _rich(book: xlrd.Book, text: str, runs: list[tuple[int, int]]) -> str:
    shown = ""
    for (start, number), (end, _) in pairwise([*runs, (len(text), 0)]):
        if not (font := book.font_list[number]).struck_out:
            shown += raised(text[start:end]) if font.escapement == SUPERSCRIPT else text[start:end]
    return shown
