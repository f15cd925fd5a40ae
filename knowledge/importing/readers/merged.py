"""Merged cells, repeated over all that they span, so that each row of a table stands alone."""

from collections.abc import Iterable
from typing import NamedTuple

# Past these, repeating a cell would multiply the size of the file.
COLUMNS = 30
LABEL_SIZE = 200


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1


def unmerge(lines: Iterable[list[Cell]]) -> list[list[str]]:
    rows = []
    above: dict[int, tuple[str, int]] = {}  # by column: a text, and the row where it stops
    for number, line in enumerate(lines):
        row = {column: text for column, (text, end) in above.items() if end > number}
        column = 0
        for cell in line:
            while column in row:
                column += 1
            label = cell.text if len(cell.text) <= LABEL_SIZE else ""
            for spanned in range(column, min(column + cell.columns, COLUMNS)):
                row[spanned], above[spanned] = label, (label, number + cell.rows)
            row[column] = cell.text
        if line and any(row.values()):
            rows.append([row.get(column, "") for column in range(max(row) + 1)])
    return rows
