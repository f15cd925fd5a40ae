"""Find the table in a CSV file, however a spreadsheet saved it."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import IO

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from assistant.contrib.hr.names import fold

MAX_MEGABYTES = 2
TITLE_ROWS = 30
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
ENCODINGS = [*UNICODE, "cp1252", "cp1251", "cp1256", "gb18030"]
HEADINGS = {
    "id": "employee id, employe id, matricule",
    "name": "full name, nom, nom complet, last name, surname",
    "first_name": "prenom, given name",
    "email": "mail, courriel, email address, adresse email",
    "service": "department, departement",
    "manager": "manager id, responsable",
    "conges_payes": "cp, paid leave",
    "rtt": "jours rtt",
    "active": "actif",
}


def _key(heading: str) -> str:
    return fold(heading).replace(" ", "")


COLUMNS = {
    _key(heading): column
    for column, others in HEADINGS.items()
    for heading in [column, *others.split(",")]
}


@dataclass(frozen=True)
class Sheet:
    rows: dict[int, dict[str, str]]  # by line number, then by column
    ignored: list[str]  # headings that mean nothing here


def decode(file: IO[bytes]) -> str:
    import chardet

    data = file.read(MAX_MEGABYTES * 2**20 + 1)
    if len(data) > MAX_MEGABYTES * 2**20:
        raise ValidationError(_("The file is larger than %d MB.") % MAX_MEGABYTES)
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise ValidationError(_("Save the file as CSV, in UTF-8.")) from None


def read(text: str) -> Sheet:
    for delimiter in ",;\t|":
        records = _records(text, delimiter)
        header = None
        with suppress(ValidationError):  # quotes make no sense under the wrong delimiter
            header = next((r for r in islice(records, TITLE_ROWS) if _is_header(r[1])), None)
        if header:
            return _table(*header, records)
    raise ValidationError(_("This is not a CSV file with the columns “id” and “name”."))


def fault(line: int, text: object) -> str:
    return _("Line %(line)d: %(fault)s") % {"line": line, "fault": text}


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or an unclosed quote would swallow the rest of the company.
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells := [" ".join(cell.split()) for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValidationError(fault(line, error)) from None


def _is_header(cells: list[str]) -> bool:
    return {"id", "name"} <= {COLUMNS.get(_key(cell)) for cell in cells}


def _table(top: int, headings: list[str], records: Iterator[tuple[int, list[str]]]) -> Sheet:
    columns = [COLUMNS.get(_key(heading)) for heading in headings]
    for column in HEADINGS:
        if columns.count(column) > 1:
            raise ValidationError(fault(top, _("Two columns give “%s”.") % column))
    last = max(place for place, column in enumerate(columns) if column)
    rows = {}
    for line, cells in records:
        # A missing or stray separator shows here, rather than as shifted values.
        if len(cells) <= last or any(cells[len(columns) :]):
            raise ValidationError(fault(line, _("The cells do not line up with the header.")))
        if cells != headings:
            rows[line] = {key: cell for key, cell in zip(columns, cells, strict=False) if key}
    if not rows:
        raise ValidationError(_("The file lists no employee."))
    return Sheet(rows, [each for each in headings if each and _key(each) not in COLUMNS])
