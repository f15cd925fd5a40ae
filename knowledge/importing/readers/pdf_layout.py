"""The words of a PDF's page as lines and tables in reading order."""

from collections.abc import Iterator
from itertools import filterfalse, pairwise

from liteparse.types import AnnotationRect, LayoutBlock, LayoutCell

from knowledge.importing.readers import pdf_notes, pdf_rules, pdf_tables
from knowledge.importing.readers.pdf_lines import Line, Word, lines_of
from knowledge.importing.readers.pdf_page import NOT_LETTERS, Page, distance
from knowledge.importing.readers.pdf_tables import Row

Filled = tuple[LayoutBlock, list[Word]]


class Layout:
    def __init__(self, page: Page) -> None:
        self.page, self.parsed, self.size = page, page.parsed, page.size

    def parts(self, without: set[Word], above: list[Row]) -> list[Line | list[Row]]:
        """Every word is used once, whether liteparse put it in a block or not.

        `above` is the table that ends the page before, if any.
        """
        top = lines_of(filterfalse(without.__contains__, self.page.words)) if above else []
        rest = pdf_tables.continuation(top, above)
        without = without | {word for row in rest[1:] for cell in row for word in cell}
        left = {
            n: [*filterfalse(without.__contains__, each)] for n, each in self.page.items.items()
        }
        sideways = [
            words[0]._replace(text=" ".join(word.text for word in words), size=self.size)
            for index in self._sideways()
            if (words := left.pop(index))
        ]
        found: list[Line | list[Row]] = [rest] if rest else []
        lines: list[Line] = []
        for block, words in self._in_order(left):
            if block.kind == "table" and (
                rows := self._ruled(block, words) or _table(block, words)
            ):
                if lines and (names := pdf_tables.header(lines[-1], rows)):
                    rows.insert(0, names)
                    lines.pop()
                found += [*pdf_tables.find(lines), rows]
                lines = []
                continue
            for line in lines_of(words):
                table = found[-1] if found and not lines else None
                if isinstance(table, list) and (row := pdf_tables.next_row(line, table)):
                    table.append(row)
                else:
                    lines.append(line)
        lines += [Line([word]) for word in sideways]
        return pdf_notes.placed([*found, *pdf_tables.find(lines)])

    def _in_order(self, left: dict[int, list[Word]]) -> list[Filled]:
        filled = []
        rest = LayoutBlock("paragraph", text_item_indices=[*left])
        # liteparse takes a form's labels for one column, and its values for another.
        typed = any(field.value for field in self.parsed.form_fields or [])
        blocks = [each for each in self.parsed.blocks or [] if each.kind == "table" or not typed]
        for block in [*blocks, rest]:
            indices = block.text_item_indices
            if block.kind == "table" and (box := block.bbox):
                inside = (n for n, words in left.items() if words and not distance(words[0], box))
                indices = [*indices, *inside]
            if words := [word for index in indices for word in left.pop(index, [])]:
                filled.append((block, words))
        # Columns stand side by side. Where nothing does, the page reads from the top down.
        spans = [(min(w.top for w in words), max(w.bottom for w in words)) for _, words in filled]
        if all(below[0] > above[1] - self.size / 2 for above, below in pairwise(sorted(spans))):
            filled.sort(key=lambda each: each[1][0].top)
            return filled
        return self._as_written(filled)

    def _as_written(self, filled: list[Filled]) -> list[Filled]:
        """The order in which whole blocks were written settles what liteparse has to guess."""
        placed: list[tuple[int, Filled]] = []
        place = found = 0
        for block, words in filled:
            whole = block.kind == "table" or _letters(words) in self.page.written
            for part in [words] if whole else [line.words for line in lines_of(words)]:
                if (text := _letters(part)) and self.page.written.count(text) == 1:
                    place, found = self.page.written.index(text), found + whole * len(text)
                placed.append((place, (block, part)))
        if found < len(self.page.written) / 3:  # The file was written across its columns.
            return filled
        return [each for _, each in sorted(placed, key=lambda each: each[0])]

    def _ruled(self, block: LayoutBlock, words: list[Word]) -> list[Row]:
        """The cells that a table's rules enclose, if there is a rule for every row and column."""
        graphics, grid = self.parsed.vector_graphics, [block.header, *(block.rows or [])]
        rows = pdf_rules.cells(words, graphics.lines if graphics else [])
        enough = len(rows) >= max(2, sum(map(bool, grid)))
        return rows if enough and len(rows[0]) >= max(len(row or ()) for row in grid) else []

    def _sideways(self) -> list[int]:
        """Text that runs up a margin belongs to no row. A page may also be turned as a whole."""
        turned = {n: item for n in self.page.items if (item := self.parsed.text_items[n]).rotation}
        margins = [item.x for item in turned.values() if item.height > item.width > 0]
        return [n for n, item in turned.items() if any(abs(item.x - x) < 3 for x in margins)]


def _letters(words: list[Word]) -> str:
    return NOT_LETTERS.sub("", "".join(word.text for word in words))


def _table(block: LayoutBlock, words: list[Word]) -> list[Row]:
    """Each word goes to its cell: liteparse's own text drops hyphens and keeps hidden words."""
    grid = [row for row in [block.header, *(block.rows or [])] if row]
    rows: list[Row] = [[[] for _ in range(max(map(len, grid)))] for _ in grid]
    boxes = [list(_boxes(row, grid)) for row in grid]
    if not all(boxes):
        return []
    for word in words:
        near = min(range(len(grid)), key=lambda n: _vertical(word, boxes[n]))
        column, _ = min(boxes[near], key=lambda each: distance(word, each[1]))
        rows[near][column].append(word)
    rows = [row for row in rows if any(row)]
    filled = [any(column) for column in zip(*rows, strict=True)]
    # Where it has run two columns into one, the gaps between the words know better.
    match list(pdf_tables.find(lines_of(words))):
        case [list() as own] if len(own[0]) > sum(filled):
            return own
    # A first row with a gap in it, and many lines to a cell, is several rows run together.
    jumbled = rows and not all(rows[0][1:]) and len(lines_of(rows[0][0])) > 2
    shaded = sum(sum(map(bool, row)) > 1 for row in rows) < 2
    return rows if len(rows) > 1 and not jumbled and not shaded else []


def _vertical(word: Word, boxes: list[tuple[int, AnnotationRect]]) -> float:
    y = word.middle
    return min(max(box.y - y, y - box.y - box.height) for _, box in boxes)


def _boxes(
    row: list[LayoutCell], grid: list[list[LayoutCell]]
) -> Iterator[tuple[int, AnnotationRect]]:
    """A cell that has text and no place takes its column's and its row's."""
    own = next((cell.bbox for cell in row if cell.bbox), None)
    for column, cell in enumerate(row):
        if cell.bbox:
            yield column, cell.bbox
        elif own and cell.text:
            others = (other[column].bbox for other in grid if column < len(other))
            if other := next(filter(None, others), None):
                yield column, AnnotationRect(other.x, own.y, other.width, own.height)
