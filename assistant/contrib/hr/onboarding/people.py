"""Check each row of the table, and turn it into a person."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.utils.translation import gettext as _

from assistant.contrib.hr.models import Employee, Kind
from assistant.contrib.hr.names import fold
from assistant.contrib.hr.onboarding.sheet import Sheet, fault

MAX_FAULTS = 50
CONTROL = re.compile("[\0-\x1f\x7f]")
PRINTABLE = RegexValidator(CONTROL, inverse_match=True)
YES = {"yes", "y", "true", "1", "oui", "o", "vrai", "active", "actif"}
NO = {"no", "n", "false", "0", "non", "faux", "inactive", "inactif"}


@dataclass(frozen=True)
class Person:
    """None stands for what the file does not say, which is left as it is."""

    line: int
    id: str
    name: str
    email: str | None
    service: str | None
    manager: str | None
    active: bool | None
    days: dict[str, Decimal]


def people_in(sheet: Sheet) -> list[Person]:
    people, faults = [], []
    seen: dict[str, int] = {}
    for line, row in sheet.rows.items():
        try:
            people.append(person := _person(line, row))
            for value in filter(None, [person.id, person.email]):
                if (first := seen.setdefault(value.casefold(), line)) != line:
                    again = _("“%(value)s” is also on line %(line)d.")
                    raise ValidationError(again % {"value": value, "line": first})
        except ValidationError as error:
            faults.append(fault(line, " ".join(error.messages)))
            if len(faults) == MAX_FAULTS:
                break
    if faults:
        raise ValidationError(faults)
    return people


def _person(line: int, row: dict[str, str]) -> Person:
    def cell(column: str, convert: Callable[[str], Any]) -> Any:
        if column not in row:
            return None
        try:
            PRINTABLE(row[column])
            return convert(unicodedata.normalize("NFC", row[column]))
        except ValidationError as error:
            shown = CONTROL.sub("\ufffd", row[column][:60])
            raise ValidationError(f"{column} “{shown}”: {error.messages[0]}") from None

    def checked(model: Any, field: str, value: str) -> str:
        return model._meta.get_field(field).clean(value, None)

    first_name = cell("first_name", str) or ""
    return Person(
        line,
        cell("id", lambda text: checked(Employee, "id", text.upper())),
        cell("name", lambda text: checked(Employee, "name", f"{first_name} {text}".strip())),
        cell("email", lambda text: checked(User, "email", text)) or None,
        cell("service", lambda text: checked(Employee, "service", text)),
        cell("manager", str),
        cell("active", _yes_or_no),
        {kind: cell(kind, _days) for kind in Kind.values if row.get(kind)},
    )


def _yes_or_no(text: str) -> bool | None:
    if text and fold(text) not in YES | NO:
        raise ValidationError(_("Write yes or no."))
    return fold(text) in YES if text else None


def _days(text: str) -> Decimal:
    # Three decimals are refused: "1,000" could be one day or a thousand.
    if not re.fullmatch(r"\d{1,4}([.,]\d\d?)?", text):
        raise ValidationError(_("Write a number of days, with at most two decimals."))
    return Decimal(text.replace(",", "."))
