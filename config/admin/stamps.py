"""A form's stamp: a signed fingerprint of each value that it showed, as a browser would send it."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import BadRequest
from django.http import HttpRequest, QueryDict
from django.utils.crypto import salted_hmac

STAMP = "_stamp"

Fingerprints = dict[str, str]  # by field name


def sign(own: Fingerprints, formsets: list[Any]) -> str:
    rows = {
        each.prefix: {row_key(f): fingerprints(f) for f in each.initial_forms} for each in formsets
    }
    return signing.dumps([own, rows], salt=STAMP, compress=True)


def read(request: HttpRequest) -> tuple[Fingerprints, dict[str, dict[str, Fingerprints]]]:
    try:
        return signing.loads(request.POST[STAMP], salt=STAMP)
    except signing.BadSignature as error:
        raise BadRequest("The form's stamp is damaged.") from error


def row_key(form: Any) -> str:
    return str(form[form.instance._meta.pk.name].initial)


def editable_fields(form: Any) -> list[forms.BoundField]:
    """The fields that show something of the row and can change it."""
    return [f for f in form.visible_fields() if f.name in form.initial and not f.field.disabled]


def fingerprints(form: Any) -> Fingerprints:
    return {field.name: fingerprint(stored(field)) for field in editable_fields(form)}


def fingerprint(words: list[str]) -> str:
    return salted_hmac(STAMP, repr(words), algorithm="sha256").hexdigest()[:16]


def stored(field: forms.BoundField) -> list[str]:
    return _spell(field.field.widget, field.field.prepare_value(field.initial))


def posted(field: forms.BoundField, data: QueryDict) -> list[str]:
    widget = field.field.widget
    return _spell(widget, widget.value_from_datadict(data, {}, field.html_name))


def _spell(widget: Any, value: Any) -> list[str]:
    """A value as a browser sends it, so that stored and posted ones can be compared."""
    return [word for _name, words in inputs(widget, "", value) for word in normalised(words)]


def normalised(values: list[str]) -> list[str]:
    return sorted(filter(None, (value.replace("\r\n", "\n").strip() for value in values)))


def inputs(widget: Any, name: str, value: Any) -> Iterator[tuple[str, list[str]]]:
    widget = getattr(widget, "widget", widget)  # admin wraps those of related fields
    if isinstance(widget, forms.MultiWidget):
        parts: Any = value if isinstance(value, list | tuple) else widget.decompress(value)
        suffixes = widget.widgets_names  # type: ignore[attr-defined]
        for part, suffix, each in zip(widget.widgets, suffixes, parts, strict=False):
            yield from inputs(part, name + suffix, each)
    elif isinstance(widget, forms.CheckboxInput):
        yield name, ["on"] if widget.check_test(value) else []
    elif isinstance(text := widget.format_value(value), list):
        yield name, text
    elif isinstance(widget, forms.TextInput):  # a browser drops its line breaks
        yield name, ["".join(str(text or "").splitlines())]
    else:
        yield name, [str(text or "")]
