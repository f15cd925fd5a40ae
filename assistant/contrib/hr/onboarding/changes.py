"""What an import would do to one employee: the rows to save, and the difference in words."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.formats import number_format
from django.utils.translation import gettext as _

from assistant.contrib.hr.models import Balance, Employee, Kind
from assistant.contrib.hr.onboarding.accounts import Accounts


@dataclass
class Change:
    accounts: Accounts
    employee: Employee
    user: User | None
    balance: Balance | None = None
    details: list[str] = field(default_factory=list)
    changed: set[type[Model]] = field(default_factory=set)
    new_address: bool = False
    leaving: bool = False
    account_left: bool = False

    @property
    def kind(self) -> str:
        if not self.changed:
            return "unchanged"
        if self.employee._state.adding:
            return "new"
        return "deactivated" if self.leaving else "changed"

    def set(self, row: Model, name: str, value: Any) -> None:
        """None leaves the column alone, and an empty text clears it."""
        old = getattr(row, name)
        if value is None or value == ("" if old is None else old):
            return
        column: Any = row._meta.get_field(name)
        setattr(row, name, None if column.null and not value else value)
        self.changed.add(type(row))
        shown = _shown(value)
        if not row._state.adding:
            shown = _("%(new)s (was %(old)s)") % {"new": shown, "old": _shown(old)}
        self.details.append(f"{column.verbose_name}: {shown}")

    def set_days(self, balance: Balance, kind: str, days: Decimal, held: int) -> None:
        """A file knows nothing of pending requests, whose days come back if they are refused."""
        facts = {"kind": Kind(kind).label, "days": _shown(days), "held": held}
        note = _("%(kind)s: %(days)s in the file, %(held)d held by pending requests") % facts
        if days < held:
            raise ValidationError(f"{note}. " + _("Decide on those first."))
        if held and days - held != getattr(balance, kind):
            self.details.append(note)
        self.set(balance, kind, days - held)

    def set_email(self, address: str) -> None:
        if user := self._open_account():
            self.set(user, "email", address)
            self.new_address = True

    def set_active(self, active: bool | None) -> None:
        # The account follows only a change in the employee, so one locked by hand stays locked.
        if active is None or active == self.employee.active:
            return
        self.set(self.employee, "active", active)
        self.leaving = not active
        if user := self._open_account():
            user.is_active = active
            self.changed.add(User)

    def _open_account(self) -> User | None:
        if self.user and self.accounts.is_protected(self.user):
            if not self.account_left:
                self.details.append(_("the account has more rights, and is left as it is"))
            self.account_left = True
            return None
        return self.user


def _shown(value: object) -> object:
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, Decimal):
        return number_format(value.normalize() if value % 1 else int(value))
    return "—" if value in (None, "") else value
