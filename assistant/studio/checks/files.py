"""Checks as JSON Lines or as a spreadsheet, with the same names in both."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from assistant.conversations import spreadsheet
from assistant.models import Check
from assistant.models.assistants import lines
from assistant.models.checks import ANY, Who
from assistant.tools import spreadsheet_rows
from knowledge.importing.limits import MB, Refused
from knowledge.importing.text import decode

COLUMNS = (
    *("question", "user", "group", "lang", "assistant"),
    *("contains", "never", "source", "tool", "declines"),
)
IGNORED = {"id", "name", "note", "notes", "comment"}
SPELLINGS = {"language": "lang", "questions": "question"}
DELETED = "(deleted)"  # names nobody, so that importing it again is refused
LARGEST, MOST = 5 * MB, 2000

Record = dict[str, Any]


def write_lines(checks: Iterable[Check]) -> str:
    records = ({name: value for name, value in _record(each).items() if value} for each in checks)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_sheet(checks: Iterable[Check]) -> str:
    def cell(value: Any) -> str:
        return "\n".join(value) if isinstance(value, list) else "yes" if value is True else value

    rows = ([cell(value or "") for value in _record(each).values()] for each in checks)
    return "\ufeff" + spreadsheet.text([COLUMNS, *rows])


def _record(check: Check) -> Record:
    group = {Who.STAFF: ANY, Who.GROUP: check.group.name if check.group else DELETED}
    return {name: getattr(check, name) for name in COLUMNS} | {
        "user": check.user.get_username() if check.user else "",
        "group": group.get(Who(check.asker), ""),
        "assistant": check.assistant.slug if check.assistant else DELETED,
        "contains": lines(check.contains),
        "never": lines(check.never),
    }


def read(data: bytes) -> list[tuple[int, Record]]:
    """Each record with its line. The content tells which kind of file it is."""
    if len(data) > LARGEST:
        raise _too_large()
    is_json = data[:1000].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))
    records = list(_from_lines(data) if is_json else _from_sheet(data)) if data.strip() else []
    if len(records) > MOST:
        raise _too_large()
    if not records:
        raise ValidationError(_("The file holds no checks."))
    return records


def at(line: int, message: object) -> ValidationError:
    return ValidationError(_("Line %(line)s: %(message)s") % {"line": line, "message": message})


def _too_large() -> ValidationError:
    message = _("A file holds at most %(count)s checks and %(size)s MB.")
    return ValidationError(message % {"count": MOST, "size": LARGEST // MB})


def _from_lines(data: bytes) -> Iterator[tuple[int, Record]]:
    try:
        text = decode(data)
    except Refused as refusal:
        raise ValidationError(str(refusal)) from refusal
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, strict=False, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            raise at(number, _("Write one JSON object on each line."))
        yield number, _named(number, row.items())


def _from_sheet(data: bytes) -> Iterator[tuple[int, Record]]:
    rows = spreadsheet_rows(data)
    headers = (n for n, (_line, cells) in enumerate(rows) if "question" in map(_name, cells))
    if (start := next(headers, None)) is None:
        raise ValidationError(_("No column is named “question”."))
    header = rows[start][1]
    for number, cells in rows[start + 1 :]:
        if cells != header and not cells[0].startswith("```"):  # as copied from a chat
            names = header + [""] * (len(cells) - len(header))
            pairs = zip(names, map(spreadsheet.unguarded, cells), strict=False)
            yield number, _named(number, ((name, cell) for name, cell in pairs if cell))


def _named(line: int, pairs: Iterable[tuple[str, Any]]) -> Record:
    """A misspelt name is refused: its check would otherwise pass by expecting nothing."""
    record: Record = {}
    for written, value in pairs:
        if (name := _name(written)) in IGNORED:
            continue
        if name not in COLUMNS or name in record:
            message = _("“%(name)s” is repeated, or is not one of: %(names)s.")
            raise at(line, message % {"name": written or value, "names": ", ".join(COLUMNS)})
        record[name] = value
    return record


def _name(written: str) -> str:
    name = written.strip(" \xa0:*").lower()
    return SPELLINGS.get(name, name)
