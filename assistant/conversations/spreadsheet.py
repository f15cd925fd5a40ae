"""CSV that is safe to open in a spreadsheet, streamed a batch at a time."""

import csv
import io
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db import connection
from django.http import StreamingHttpResponse
from django.utils import timezone

from assistant.database import visit

BATCH = 500
# Where the list separator is not a comma, a cell also starts after a semicolon, tab or line break.
_START, _SIGN = r"(^|[;\t\r\n])", r'((?:[^\S\t\r\n]|")*[-=+@－＝＋＠])'
_FORMULA, _GUARDED = re.compile(_START + _SIGN), re.compile(f"{_START}'{_SIGN}")
_BULLET = re.compile(r"^( *)[-+](?= )", re.MULTILINE)  # "*" makes the same list, and no formula

Rows = Iterable[Sequence[Any]]


def download(
    name: str, columns: Sequence[str], keys: Sequence[Any], rows: Callable[[Sequence[Any]], Rows]
) -> StreamingHttpResponse:
    """`rows` is called with each batch of `keys`, and may query the database."""

    async def chunks() -> AsyncIterator[str]:
        yield "\ufeff" + text([columns])  # without the mark, Excel misreads UTF-8
        for start in range(0, len(keys), BATCH):
            yield await visit(lambda part: text(rows(part)), keys[start : start + BATCH])

    connection.close()  # a slow download must not hold it
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingHttpResponse(chunks(), content_type="text/csv; charset=utf-8", headers=headers)


def text(rows: Rows) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    return file.getvalue()


def unguarded(cell: str) -> str:
    """A cell that comes back, without the apostrophes that kept it from being a formula."""
    return _GUARDED.sub(r"\1\2", cell)


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    if isinstance(value, str):
        return _FORMULA.sub(r"\1'\2", _BULLET.sub(r"\1*", value))
    return value
