"""Brings a stale form's posted data up to date, and lists what others changed meanwhile.

Fields that the person left alone take the rows' present values, so saving again stores their own
changes and no others.
"""

from typing import Any

from django import forms
from django.http import QueryDict
from django.template.defaultfilters import yesno
from django.utils.datastructures import MultiValueDict
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext as _

from config.admin import stamps
from config.admin.stamps import Fingerprints

# On the user's form, but changed by each sign-in: it takes its present value with no warning.
UNREPORTED = {"last_login"}


def merge_form(form: Any, shown: Fingerprints, data: QueryDict, where: str = "") -> list[str]:
    changes = []
    for field in stamps.editable_fields(form):
        before = shown.get(field.name)
        if before == stamps.fingerprint(stamps.stored(field)):
            continue
        # The post may hold what is stored already, as after a double submit.
        agrees = _agrees(field, data)
        if agrees or before in {None, stamps.fingerprint(stamps.posted(field, data))}:
            _put(field, data)
        elif field.field.show_hidden_initial:
            _write(data, field.field.hidden_widget(), field.html_initial_name, field.value())
        if not agrees and field.name not in UNREPORTED:
            changes.append(_note(f"{where}{field.label}", _display(field)))
    return changes


def merge_rows(
    formset: Any,
    shown: dict[str, Fingerprints],
    data: QueryDict,
    files: MultiValueDict,
    editable: bool,
) -> list[str]:
    """Renumbers the posted forms to follow the rows that exist now, then merges each."""
    posted = type(formset)(data, instance=formset.instance, prefix=formset.prefix)
    prefixes = [formset.add_prefix(number) for number in range(posted.total_form_count())]
    pk, count = formset.model._meta.pk.name, posted.initial_form_count()
    old = {data.get(f"{prefix}-{pk}"): prefix for prefix in prefixes[:count]}
    new = prefixes[count:]
    before, uploads = data.copy(), files.copy()
    _clear(data, prefixes)
    _clear(files, prefixes)

    def move(source: str, target: str) -> None:
        _copy(before, source, data, target)
        _copy(uploads, source, files, target)

    changes, kind = [], capfirst(formset.model._meta.verbose_name)
    for form in formset.initial_forms:
        name = f"{kind} {form.instance}"
        if source := old.pop(stamps.row_key(form), None):
            move(source, form.prefix)
            if editable:
                changes += merge_form(form, shown.get(stamps.row_key(form), {}), data, f"{name} › ")
            continue
        if twin := next((prefix for prefix in new if _repeats(form, before, prefix)), None):
            new.remove(twin)
        elif editable:
            changes.append(_note(name, _("Added")))
        for field in form:
            _put(field, data)

    for key, prefix in old.items():  # these rows are gone
        if not editable or f"{prefix}-DELETE" in before:
            continue
        changes.append(_note(kind, _("Deleted")))
        blank, prints = formset.empty_form, shown.get(str(key), {})
        blank.prefix = prefix
        if any(
            prints[f.name] != stamps.fingerprint(stamps.posted(f, before))
            for f in blank
            if f.name in prints
        ):
            if pk not in prints:
                before.pop(f"{prefix}-{pk}", None)
            new.append(prefix)  # what was typed is offered as a new row

    count = formset.initial_form_count()
    for number, prefix in enumerate(new, count):
        move(prefix, formset.add_prefix(number))
    data[formset.add_prefix("INITIAL_FORMS")] = str(count)
    data[formset.add_prefix("TOTAL_FORMS")] = str(count + len(new))
    return changes


def _repeats(form: Any, data: QueryDict, prefix: str) -> bool:
    """Whether the new row posted under `prefix` is this one, saved by a first click."""
    moved = QueryDict(mutable=True)
    _copy(data, prefix, moved, form.prefix)
    return all(_agrees(field, moved) for field in stamps.editable_fields(form))


def _clear(data: MultiValueDict, prefixes: list[str]) -> None:
    starts = tuple(f"{start}{prefix}-" for prefix in prefixes for start in ("", "initial-"))
    for key in [key for key in data if key.startswith(starts)]:
        del data[key]


def _copy(source: MultiValueDict, old: str, target: MultiValueDict, new: str) -> None:
    for key, values in source.lists():
        if key.startswith((f"{old}-", f"initial-{old}-")):
            target.setlist(key.replace(f"{old}-", f"{new}-", 1), values)


def _agrees(field: forms.BoundField, data: QueryDict) -> bool:
    value = field.field.widget.value_from_datadict(data, {}, field.html_name)
    return stamps.posted(field, data) == stamps.stored(field) or (
        not isinstance(field.field, forms.FileField)
        and not field.field.has_changed(field.initial, value)
    )


def _put(field: forms.BoundField, data: QueryDict) -> None:
    _write(data, field.field.widget, field.html_name, field.value())
    if field.field.show_hidden_initial:
        _write(data, field.field.hidden_widget(), field.html_initial_name, field.value())


def _write(data: QueryDict, widget: Any, name: str, value: Any) -> None:
    for key, values in stamps.inputs(widget, name, value):
        data.setlist(key, values)
        if not values:
            del data[key]


def _display(field: forms.BoundField) -> str:
    row, value = field.form.instance, field.initial  # type: ignore[attr-defined]
    if isinstance(field.field.widget, forms.PasswordInput):
        return "…"
    if isinstance(value, bool):
        return str(yesno(value))
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if label := getattr(row, f"get_{field.name}_display", None):
        value = label()
    elif isinstance(field.field, forms.ModelChoiceField):
        value = getattr(row, field.name, value)
    return "" if value is None else str(localize(template_localtime(value)))


def _note(what: str, now: str) -> str:
    return format_html('<bdi>{}</bdi>: <bdi class="now">{}</bdi>', what, now or "—")
