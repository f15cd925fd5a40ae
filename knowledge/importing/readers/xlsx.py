"""Excel workbooks: what their author left visible, with values as Excel shows them."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any
from xml.parsers import expat

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from knowledge.importing.blocks import Block, Content, Omission
from knowledge.importing.readers import sheet
from knowledge.importing.readers.office import checked_archive
from knowledge.importing.text import clean

LITERAL = re.compile(r'"[^"]*"|\\.')
UNIT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|([$€£¥₮₽])')


def read(data: bytes) -> Content:
    book = load_workbook(checked_archive(data), read_only=True, data_only=True, keep_links=False)
    visible = [page for page in book.worksheets if page.sheet_state == "visible"]
    sheets = {page: rows for page in visible if (rows := list(_rows(page)))}
    blocks: list[Block] = []
    for page, filled in sheets.items():
        name = page.title if len(sheets) > 1 else ""
        rows, hidden = _shown(filled, *_hidden(page))
        blocks += [Omission(sheet.place(name, each)) for each in hidden]
        if rows:
            blocks += sheet.blocks(rows, sheet.layout(rows), name)
    return Content(blocks)


def _rows(page: Any) -> Iterator[sheet.Row]:
    page.reset_dimensions()  # the stated ones may be wrong, or span a million empty rows
    for number, row in enumerate(page.iter_rows(), 1):
        if any(cells := [_text(cell) for cell in row]):
            yield sheet.Row(number, cells)


def _hidden(page: Any) -> tuple[set[int], set[int]]:
    """Hidden rows, from 1, and columns, from 0. openpyxl does not tell when it streams a sheet."""
    rows: set[int] = set()
    columns: set[int] = set()
    number = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal number
        hidden = attributes.get("hidden") in ("1", "true")
        if tag.endswith(" row"):
            number = int(float(attributes.get("r", number + 1)))
            rows.update([number] if hidden else [])
        elif hidden and tag.endswith(" col"):
            columns.update(range(int(attributes["min"]) - 1, int(attributes["max"])))

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = start
    with page._get_source() as source:
        parser.ParseFile(source)
    return rows, columns


def _shown(
    filled: list[sheet.Row], rows: set[int], columns: set[int]
) -> tuple[list[sheet.Row], list[int | str]]:
    """The rows as their author sees them, and the names of the hidden parts that hold text."""
    used = columns.intersection(column for row in filled for column in row.filled)
    hidden: list[int | str] = [get_column_letter(column + 1) for column in sorted(used)]
    shown = []
    for row in filled:
        if row.number in rows:
            hidden.append(row.number)
        elif any(cells := ["" if n in used else cell for n, cell in enumerate(row.cells)]):
            shown.append(sheet.Row(row.number, cells))
    return shown, hidden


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
