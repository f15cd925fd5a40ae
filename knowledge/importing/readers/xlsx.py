"""Excel workbooks, a row at a time: anydoc would not tell what is hidden, struck or linked."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from lxml import etree

from knowledge.importing.blocks import Content, Unread
from knowledge.importing.readers import workbook
from knowledge.importing.readers.faint import WHITE, is_faint
from knowledge.importing.readers.numbers import Format, Number
from knowledge.importing.readers.office import SAFELY, TRUE, Element, Package, attribute, tag
from knowledge.importing.readers.workbook import Area, Grid
from knowledge.importing.text import raised

ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
HYPERLINK = re.compile(r'HYPERLINK\(\s*"([^"]*)"\s*(?:,\s*"([^"]*)"\s*|,.*)?\)', re.IGNORECASE)
PARTS = "col", "row", "mergeCell", "hyperlink", "drawing", "control", "oleObject", "cfRule"
THEME = "lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7))
INDEXED = dict.fromkeys(("0", "8"), "000000") | dict.fromkeys(("1", "9"), WHITE)
COLUMNS = 16_384


class Style(NamedTuple):
    format: Format = Format()
    bold: bool = False
    struck: bool = False
    faint: bool = False


class Text(NamedTuple):
    """A cell's text as it reads under a plain font, and under a struck one."""

    plain: str
    unstruck: str = ""


def read(data: bytes) -> Content:
    package = Package(data)
    return Content(workbook.blocks(Book(package).grids()), date=package.date())


class Book:
    def __init__(self, package: Package) -> None:
        self.package, self.main = package, package.main("workbook")
        self.strings = [
            _text(item)
            for name in package.related(self.main, "sharedStrings")
            for item in self._stream(name, "si")
        ]
        self.colours = package.colours(self.main) or {"lt1": WHITE}
        roots = [*map(package.xml, package.related(self.main, "styles"))]
        self.styles = {str(n): each for root in roots for n, each in enumerate(self._styles(root))}
        changes = (each for root in roots for each in root.iterfind("{*}dxfs/{*}dxf"))
        self.hiding = {str(n) for n, change in enumerate(changes) if self._hides(change)}

    def grids(self) -> list[Grid]:
        book, parts = self.package.xml(self.main), self.package.targets(self.main)
        from_1904 = any(each.get("date1904") in TRUE for each in book.iterfind("{*}workbookPr"))
        grids = []
        for entry in book.iterfind("{*}sheets/{*}sheet"):
            grid = Grid(entry.get("name", ""), entry.get("state", "visible") != "visible")
            if not grid.hidden:
                self._fill(grid, parts[attribute(entry, "id")])
                grid.format_numbers(from_1904)
            grids.append(grid)
        return grids

    def _styles(self, root: Element) -> Iterator[Style]:
        codes = {n.get("numFmtId"): n.get("formatCode", "") for n in root.iterfind("{*}numFmts/*")}
        fonts, fills = (
            {str(number): each for number, each in enumerate(root.iterfind(path))}
            for path in ("{*}fonts/*", "{*}fills/*")
        )
        for style in root.iterfind("{*}cellXfs/{*}xf"):
            number, font = style.get("numFmtId", "0"), fonts.get(style.get("fontId", "0"))
            yield Style(
                Format(int(number), codes.get(number, "")),
                _has(font, "b"),
                _has(font, "strike"),
                self._is_faint(font, fills.get(style.get("fillId", "0")), "fgColor"),
            )

    def _hides(self, change: Element) -> bool:
        """Whether a conditional format strikes a cell out, or blanks it."""
        font = change.find("{*}font")
        blank = change.find("{*}numFmt[@formatCode=';;;']") is not None
        faint = self._is_faint(font, change.find("{*}fill"), "bgColor")
        return blank or faint or _has(font, "strike")

    def _is_faint(self, font: Element | None, fill: Element | None, side: str) -> bool:
        if font is None:
            return False
        paper = WHITE
        for pattern in () if fill is None else fill:
            kind = pattern.get("patternType", "solid" if len(pattern) else "none")
            if kind != "none":
                paper = self._colour(pattern.find(f"{{*}}{side}")) if kind == "solid" else ""
        size = next((float(each.get("val", 11)) for each in font.iterfind("{*}sz")), None)
        return is_faint(self._colour(font.find("{*}color")), paper, size)

    def _colour(self, colour: Element | None) -> str:
        if colour is None or float(colour.get("tint", 0)):
            return ""
        name = dict(enumerate(THEME)).get(int(colour.get("theme", -1)), "")
        return colour.get("rgb") or self.colours.get(name) or INDEXED.get(colour.get("indexed"), "")

    def _stream(self, name: str, *tags: str) -> Iterator[Element]:
        with self.package.archive.open(name) as file:
            for _, element in etree.iterparse(file, tag=[f"{{*}}{t}" for t in tags], **SAFELY):
                yield element
                element.clear()

    def _fill(self, grid: Grid, name: str) -> None:
        targets, row = self.package.targets(name), 0
        # A table's header takes its fill from the table's style.
        tables = map(self.package.xml, self.package.related(name, "table"))
        headers = {_area(table.get("ref", "")).top for table in tables}
        for element in self._stream(name, *PARTS):
            size = element.get("ht") or element.get("width") or "1"
            hidden = element.get("hidden") in TRUE or float(size) == 0
            match tag(element):
                case "col" if hidden:
                    last = min(int(element.get("max")), COLUMNS)
                    grid.hidden_columns.update(range(int(element.get("min")) - 1, last))
                case "row" if tag(element.getparent()) == "sheetData":
                    row, column = int(float(element.get("r", row + 1))), -1
                    grid.hidden_rows.update([row] if hidden else [])
                    for cell in element:
                        column = (
                            _column(at.rstrip("0123456789"))
                            if (at := cell.get("r"))
                            else column + 1
                        )
                        if len(cell):
                            self._cell(grid, cell, row, column, row in headers)
                case "mergeCell":
                    grid.merged.append(_area(element.get("ref")))
                case "hyperlink" if address := targets.get(attribute(element, "id")):
                    top, left, bottom, _ = _area(element.get("ref"))
                    anchor = f"#{place}" if (place := element.get("location")) else ""
                    for each in range(top, min(bottom, row) + 1):
                        grid.links[each][left] = address + anchor
                case "drawing" if (
                    part := targets.get(attribute(element, "id"))
                ) in self.package.names:
                    grid.unread += _drawn(self.package.xml(part))
                    grid.unread += _covered(self.package.xml(part), grid)
                case "cfRule" if element.get("dxfId") in self.hiding:
                    grid.unread.append(Unread("condition", element.getparent().get("sqref", "")))
                case "control":
                    grid.unread.append(Unread("form"))
                case "oleObject":
                    grid.unread.append(Unread("object"))
        grid.unread = list(dict.fromkeys(grid.unread))

    def _cell(self, grid: Grid, cell: Element, row: int, column: int, header: bool) -> None:
        style, kind = self.styles.get(cell.get("s", "0")) or Style(), cell.get("t", "n")
        parts = {tag(child): child for child in cell}
        value = (parts["v"].text or "").strip() if "v" in parts else ""
        text = Text(value)
        if "is" in parts:
            text = _text(parts["is"])
        elif value and kind == "s":
            text = self.strings[int(value)]
        elif value and kind == "b":
            text = Text(str(value in TRUE).upper())
        if "f" in parts:
            if link := HYPERLINK.fullmatch(parts["f"].text or ""):
                grid.links[row][column] = link[1]
                text, kind = Text(link[2] or text.plain or link[1]), "str"
            elif not text.plain and not (kind == "str" and "v" in parts):
                grid.uncomputed(row, column)
        if cell.get("vm"):  # a picture in the cell, whose saved value is an error
            grid.unread.append(Unread("picture", f"{workbook.letters(column)}{row}"))
        elif value and kind == "n":
            grid.numbers[row, column] = Number(float(value), style.format)
        elif text.plain.strip() and not style.format.hides_text:
            grid.cells[row][column] = (style.struck and text.unstruck) or text.plain
        if (style.struck and not text.unstruck) or (style.faint and not header):
            grid.struck.add((row, column))
        if style.bold:
            grid.bold.add((row, column))


def _has(font: Element | None, name: str) -> bool:
    found = None if font is None else font.find(f"{{*}}{name}")
    return found is not None and found.get("val", "1") in (*TRUE, "superscript")


def _text(item: Element) -> Text:
    plain = unstruck = ""
    for part in item:
        if tag(part) == "t":
            plain += part.text or ""
        elif tag(part) == "r" and not _has(font := part.find("{*}rPr"), "strike"):
            text = part.findtext("{*}t", "")
            text = raised(text) if _has(font, "vertAlign") else text
            plain += text
            unstruck += "" if font is None else text  # a run with no font takes the cell's
    return Text(*(ESCAPE.sub(lambda code: chr(int(code[1], 16)), t) for t in (plain, unstruck)))


def _drawn(drawing: Element) -> Iterator[Unread]:
    for shape in drawing.iter("{*}pic", "{*}graphicFrame", "{*}t"):
        yield Unread("picture" if tag(shape) == "pic" else "object")


def _covered(drawing: Element, grid: Grid) -> Iterator[Unread]:
    """The first filled cell under each picture, which may yet be transparent."""
    for anchor in drawing.iterfind("*/{*}pic/../{*}from/.."):
        top, left = (int(anchor.findtext(f"{{*}}from/{{*}}{n}")) for n in ("row", "col"))
        bottom = int(anchor.findtext("{*}to/{*}row", top + 1))
        right = int(anchor.findtext("{*}to/{*}col", left + 1))
        cells = chain(grid.numbers, ((r, c) for r, row in grid.cells.items() for c in row))
        under = ((r, c) for r, c in cells if top < r <= bottom and left <= c < right)
        for row, column in islice(under, 1):
            yield Unread("cover", f"{workbook.letters(column)}{row}")


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"there is no column {letters}")
    return sum(26**n * (ord(c) - 64) for n, c in enumerate(reversed(letters.upper()))) - 1


def _area(reference: str) -> Area:
    corners = re.findall(r"([A-Za-z]+)\$?(\d+)", reference) or [("A", "0")]
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Area(int(top), _column(left), int(bottom), _column(right))
