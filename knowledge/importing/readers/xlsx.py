"""Excel workbooks: every visible sheet, with values as Excel shows them where that matters."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from knowledge.importing.blocks import Block, Content
from knowledge.importing.readers import sheet
from knowledge.importing.readers.office import checked_archive
from knowledge.importing.text import clean

LITERAL = re.compile(r'"[^"]*"|\\.')
UNIT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|([$€£¥₮₽])')


def read(data: bytes) -> Content:
    book = load_workbook(checked_archive(data), read_only=True, data_only=True, keep_links=False)
    visible = [page for page in book.worksheets if page.sheet_state == "visible"]
    sheets = {page.title: rows for page in visible if (rows := list(_rows(page)))}
    blocks: list[Block] = []
    for name, rows in sheets.items():
        blocks += sheet.blocks(rows, sheet.layout(rows), name if len(sheets) > 1 else "")
    return Content(blocks)


def _rows(page: Any) -> Iterator[sheet.Row]:
    page.reset_dimensions()  # the stated ones may be wrong, or span a million empty rows
    for number, row in enumerate(page.iter_rows(), 1):
        if any(cells := [_text(cell) for cell in row]):
            yield sheet.Row(number, cells)


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return clean(unescape(text)).strip()
        case bool(value):
            return str(value).upper()
        case int(number) | float(number):
            return _number(number, (cell.number_format or "").split(";")[0])
        case datetime() as moment:
            return moment.isoformat(" ", "minutes").removesuffix(" 00:00")
        case time() as moment:
            return moment.isoformat("minutes")
    return str(cell.value)


def _number(number: float, style: str) -> str:
    """A cell's format holds part of its meaning: 0.5 may be 50%, and 25 may be 25 €."""
    if "%" in LITERAL.sub("", style):
        return f"{number * 100:.15g}%"
    digits = f"{number:.15g}".zfill(len(style) if set(style) == {"0"} else 0)
    unit = "".join(part for parts in UNIT.findall(style) for part in parts).strip()
    return f"{digits} {unit}".strip()
