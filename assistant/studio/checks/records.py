"""Turns a file's records into checks, with no asker whose rights the importer lacks."""

from functools import cache
from typing import Any

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from assistant.accounts.rights import groups_of
from assistant.models import Assistant, Check
from assistant.models.checks import ANY, Who
from assistant.studio.checks import files
from knowledge.importing.text import clean, one_line
from prompts import languages

ERRORS_SHOWN = 20
YES = {"true", "yes", "y", "x", "1", "oui", "vrai", "sí", "verdadero", "да", "истина"}
NO = {"", "false", "no", "n", "0", "non", "faux", "falso", "нет", "ложь"}


def users_of(actor: Any) -> QuerySet[User]:
    """Those that the actor may ask as."""
    return User.objects.all() if actor.is_superuser else User.objects.filter(pk=actor.pk)


def checks_from(
    records: list[tuple[int, files.Record]], actor: Any = None
) -> list[tuple[int, Check]]:
    """Unsaved, each with its line. One bad line refuses them all. A command has no `actor`."""
    choices: dict[str, tuple[QuerySet, str]] = {
        "user": (users_of(actor) if actor else User.objects.all(), "username"),
        "group": (groups_of(actor) if actor else Group.objects.all(), "name"),
        "assistant": (Assistant.objects.all(), "slug"),
    }

    @cache
    def find(kind: str, name: str) -> Any:
        rows, field = choices[kind]
        found = rows.filter(**{field: name}) or rows.filter(**{f"{field}__iexact": name})
        if len(found) != 1:
            message = _("%(field)s: “%(value)s” does not exist, or is beyond your rights.")
            raise ValidationError(message % {"field": kind, "value": name})
        return found[0]

    checks, errors = [], []
    for line, record in records:
        try:
            checks.append((line, _check(record, find)))
        except ValidationError as error:
            errors.append(files.at(line, " ".join(error.messages)))
    if errors:
        raise ValidationError(errors[:ERRORS_SHOWN])
    return checks


def _check(record: files.Record, find: Any) -> Check:
    texts = {name: _text(name, record.get(name)) for name in files.COLUMNS}
    lang = languages.normalise(texts["lang"]) or ""
    for name, valid in [
        ("question", texts["question"]),
        ("group", not (texts["user"] and texts["group"])),
        ("lang", lang or texts["lang"].lower() in {"", languages.AUTO}),
        ("declines", texts["declines"].lower() in YES | NO),
    ]:
        if not valid:
            raise _invalid(name, texts[name])
    check = Check(lang=lang, declines=texts["declines"].lower() in YES)
    for name in ("question", "contains", "never", "source", "tool"):
        field: Any = Check._meta.get_field(name)
        if len(texts[name]) > field.max_length:
            raise _invalid(name, texts[name])
        setattr(check, name, texts[name])
    if texts["assistant"]:
        check.assistant = find("assistant", texts["assistant"])
    if texts["user"]:
        check.asker, check.user = Who.USER, find("user", texts["user"])
    elif texts["group"] == ANY:
        check.asker = Who.STAFF
    elif texts["group"]:
        check.asker, check.group = Who.GROUP, find("group", texts["group"])
    return check


def _text(name: str, value: Any) -> str:
    if isinstance(value, list) and name in {"contains", "never"}:
        return "\n".join(filter(None, (one_line(_text(f"{name}[]", each)) for each in value)))
    if isinstance(value, bool) and name == "declines":
        return str(value)
    if not isinstance(value, str | None):
        raise _invalid(name, str(value))
    return clean(value or "").strip()


def _invalid(name: str, value: str) -> ValidationError:
    message = _("%(field)s: “%(value)s” is empty, too long or not allowed here.")
    return ValidationError(message % {"field": name, "value": value[:60]})
