"""CSV and TSV, with whichever separator the spreadsheet that saved them prefers."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from django.utils.translation import gettext_lazy as _

from knowledge.importing.blocks import Content
from knowledge.importing.limits import Refused
from knowledge.importing.readers import sheet
from knowledge.importing.text import decode

SEPARATORS = "\t;,|"  # on a tie, the one least likely to be punctuation
EXCEL_HINT = re.compile(r'\A"?sep=(.)"?$', re.MULTILINE | re.IGNORECASE)
SAMPLE = 100


def read(data: bytes) -> Content:
    text = decode(data)
    hint = EXCEL_HINT.match(text)
    text = EXCEL_HINT.sub("", text)
    separator = hint[1] if hint else max(SEPARATORS, key=lambda mark: _fitness(text, mark))
    rows = list(_rows(text, separator))
    if not rows:
        return Content([])
    layout = sheet.layout(rows)
    for row in rows[layout.start :]:
        # An unquoted separator in a cell would move the rest of the row under the wrong names.
        if any(row.cells[len(layout.header.cells) :]):
            raise Refused(
                _("Line %(line)d has more cells than the header. Is a “%(mark)s” unquoted?"),
                line=row.number,
                mark=separator,
            )
    return Content(sheet.blocks(rows, layout))


def _rows(text: str, separator: str) -> Iterator[sheet.Row]:
    # Strict, or a quote left open would swallow the rows that follow it.
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield sheet.Row(number, stripped)
            number = reader.line_num + 1
    except csv.Error as error:
        raise Refused(_("Line %(line)d has a misplaced or unclosed quote."), line=number) from error


def _fitness(text: str, separator: str) -> tuple[bool, float]:
    """Whether a separator reveals a FAQ, and how regular a table it makes."""
    rows: list[sheet.Row] = []
    with suppress(Refused):
        rows.extend(islice(_rows(text, separator), SAMPLE))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return False, 0
    layout = sheet.layout(rows)
    return bool(layout.faq and layout.header.filled), max(widths.values()) / len(rows)
