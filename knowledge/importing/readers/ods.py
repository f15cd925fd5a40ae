"""OpenDocument spreadsheets, whose cells hold their text as it was last shown."""

import re
from collections.abc import Iterator

from knowledge.importing.blocks import Content, Unread
from knowledge.importing.limits import Refused
from knowledge.importing.readers import workbook
from knowledge.importing.readers.faint import WHITE, is_faint
from knowledge.importing.readers.office import TOO_LARGE, Element, attribute, drop, tag
from knowledge.importing.readers.opendocument import TEXT, OpenDocument, fill
from knowledge.importing.readers.workbook import Area, Grid

CELLS = 5_000_000  # one element can stand for any number of them
ROWS, COLUMNS = 2**20, 2**14
AMBIGUOUS_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}")


def read(data: bytes) -> Content:
    document = OpenDocument(data, "spreadsheet")
    grids = [_grid(document, table) for table in document.body.iterfind("{*}table")]
    return Content(workbook.blocks(grids), date=document.date())


def _grid(document: OpenDocument, table: Element) -> Grid:
    style = document.style("table", attribute(table, "style-name"))
    grid = Grid(attribute(table, "name"), hidden=style.get("display") == "false")
    for drawn in list(table.iter("{*}frame", "{*}custom-shape", "{*}control")):
        picture = len(drawn) and tag(drawn[0]) == "image"
        unread = Unread("form" if tag(drawn) == "control" else "picture" if picture else "object")
        grid.unread += [] if unread in grid.unread else [unread]
        if picture and tag(cell := drawn.getparent()) == "table-cell" and _text(cell):
            grid.unread.append(Unread("cover"))
        drop(drawn)
    for rule in table.iterfind(".//{*}conditional-format/*"):
        name = attribute(rule, "apply-style-name").replace("_", "_5f_").replace(" ", "_20_")
        own = document.style("table-cell", name)
        struck = own.get("text-line-through-style", "none") != "none"
        if struck or is_faint(own.get("color", ""), fill(own, WHITE)):
            grid.unread.append(Unread("condition"))
    defaults: dict[int, str] = {}
    count = 0
    for columns, column in _repeated(table.iter("{*}table-column"), "columns", 0, COLUMNS):
        grid.hidden_columns.update(columns if _is_hidden(column) else ())
        defaults |= dict.fromkeys(columns, attribute(column, "default-cell-style-name"))
    for rows, row in _repeated(table.iter("{*}table-row"), "rows", 1, ROWS + 1):
        grid.hidden_rows.update(rows if _is_hidden(row) else ())
        for columns, cell in _repeated(iter(row), "columns", 0, COLUMNS):
            if tag(cell) != "table-cell" or not (len(cell) or attribute(cell, "formula")):
                continue
            if (count := count + len(rows) * len(columns)) > CELLS:
                raise Refused(TOO_LARGE)
            name = attribute(cell, "style-name") or defaults.get(columns.start, "")
            _fill(grid, document, cell, document.style("table-cell", name), rows, columns)
    return grid


def _fill(
    grid: Grid,
    document: OpenDocument,
    cell: Element,
    style: dict[str, str],
    rows: range,
    columns: range,
) -> None:
    whole = _text(cell)
    if not len(cell) and not attribute(cell, "value-type"):
        grid.uncomputed(rows.start, columns.start)
    if not whole.strip() or style.get("cell-protect") == "hidden-and-protected":
        return
    document.as_shown(cell, style, fill(style, WHITE))
    text, address = _text(cell), attribute(cell.find(f".//{TEXT}a"), "href")
    if date := attribute(cell, "date-value"):
        text = AMBIGUOUS_DATE.sub(date[:10], text)
    down, across = (int(attribute(cell, f"number-{n}-spanned", "1")) for n in ("rows", "columns"))
    for row in rows:
        for column in columns:
            grid.cells[row][column] = text or whole
            grid.struck.update([] if text else [(row, column)])
            grid.bold.update([(row, column)] if style.get("font-weight") == "bold" else [])
            if address:
                grid.links[row][column] = address
            if down * across > 1:
                grid.merged.append(Area(row, column, row + down - 1, column + across - 1))


def _text(cell: Element) -> str:
    for space in cell.iter(f"{TEXT}s", f"{TEXT}tab", f"{TEXT}line-break"):
        space.text = " "
    return "\n".join("".join(line.itertext()) for line in cell.iterfind(f"{TEXT}p")).strip()


def _repeated(
    elements: Iterator[Element], kind: str, start: int, limit: int
) -> Iterator[tuple[range, Element]]:
    for element in elements:
        end = min(start + max(int(attribute(element, f"number-{kind}-repeated", "1")), 1), limit)
        yield range(start, end), element
        start = end


def _is_hidden(line: Element) -> bool:
    return attribute(line, "visibility", "visible") != "visible"
