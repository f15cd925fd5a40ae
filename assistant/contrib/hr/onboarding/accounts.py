"""Decide which account is an employee's, and what a file may change in it."""

from collections import defaultdict

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from assistant.contrib.hr.models import Employee
from assistant.contrib.hr.onboarding.people import Person


class Accounts:
    def __init__(self, employees: list[Employee], importer: User | None) -> None:
        self.importer = importer  # nobody for the command, whose user holds the database anyway
        self.by_id = User.objects.in_bulk()
        self.owners = {each.user_id: each.pk for each in employees if each.user_id}
        self.by_username = {user.username.casefold(): user for user in self.by_id.values()}
        self.by_email = defaultdict(list)
        for user in self.by_id.values():
            if user.email:
                self.by_email[user.email.casefold()].append(user)

    def of(self, employee: Employee) -> User | None:
        return self.by_id.get(employee.user_id)

    def is_protected(self, user: User) -> bool:
        """Whether the file must leave it alone: a new address would hand over its password."""
        if user.is_staff or user.is_superuser:
            return True
        if self.importer is None or user._state.adding:
            return False
        return not self.importer.has_perm("auth.manage_account", user)

    def match(self, person: Person, linked: User | None) -> User:
        """The linked account, else the one with this address or username, else a new one."""
        same_address = self.by_email.get((person.email or "").casefold(), [])
        if linked:
            if same_address and linked not in same_address:
                raise _conflict(same_address[0])
            return linked
        username = User.normalize_username(person.id.lower())
        namesake = self.by_username.get(username.casefold())
        if same_address:
            user = namesake if namesake in same_address else same_address[0]
            doubtful = len(same_address) > 1 and user != namesake
        elif namesake:
            user = namesake
            doubtful = bool(user.email and person.email) or self.is_protected(user)
        else:
            user = User(username=username, first_name=person.name)
            user.set_unusable_password()
            return user
        if doubtful or self.owners.setdefault(user.pk, person.id) != person.id:
            raise _conflict(user)
        return user


def _conflict(user: User) -> ValidationError:
    text = _("The account “%s” has this address or username, but may be someone else's.")
    return ValidationError(text % user.username)
