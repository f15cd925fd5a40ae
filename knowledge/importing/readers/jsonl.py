"""JSON Lines: an object a line, with `content` and perhaps `title` and `url`."""

import json
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from knowledge.importing.blocks import Content, Omission, Record
from knowledge.importing.limits import Refused
from knowledge.importing.text import decode


def read(data: bytes) -> Content:
    return Content(_entries(decode(data)))


def _entries(text: str) -> Iterator[Record | Omission]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            entry = _entry(line, number)
            yield entry if entry.text.strip() else Omission(str(number))


def _entry(line: str, number: int) -> Record:
    try:
        row = json.loads(line, strict=False, parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        row = None
    if isinstance(row, dict):
        fields = {name.strip().lower(): value or "" for name, value in row.items()}
        values = [fields.get(name, "") for name in ("title", "content", "url")]
        if "content" in fields and all(isinstance(value, str) for value in values):
            return Record(*values)
    raise Refused(_("Line %(line)d is not a JSON object with a “content” text."), line=number)
