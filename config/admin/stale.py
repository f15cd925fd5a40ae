"""Refuses an admin form whose rows changed after it was drawn, and keeps what was typed.

A page carries a stamp: a digest of each value that it showed. On a post the rows are locked and
compared with it. Fields that the person left alone then take the rows' present values, so saving
again stores their own changes and no others.
"""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.core import signing
from django.core.exceptions import BadRequest
from django.db import models, router, transaction
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.defaultfilters import yesno
from django.template.response import TemplateResponse
from django.utils.crypto import salted_hmac
from django.utils.datastructures import MultiValueDict
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.timezone import template_localtime  # type: ignore[attr-defined]
from django.utils.translation import gettext as _

STAMP = "_stamp"
# On the user's form, yet moved by each sign-in: it takes its present value with no warning.
UNREPORTED = {"last_login"}

Digests = dict[str, str]  # by field name


class Guard(admin.ModelAdmin):
    """The site mixes this into every ModelAdmin."""

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any
    ) -> Any:
        if request.method != "POST" or object_id is None or "_saveasnew" in request.POST:
            return super().changeform_view(request, object_id, *args, **kwargs)
        with transaction.atomic(using=router.db_for_write(self.model)):
            row = self._locked(request, object_id)
            if STAMP in request.POST and self.has_change_permission(request, row):
                if row is None:
                    return self._deleted(request)
                request.changed_meanwhile = self._merge(request, row)  # type: ignore[attr-defined]
            # Django loads the row again, so the columns that the form lacks are current too.
            return super().changeform_view(request, object_id, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)
        if not (refusal := _refusal(request)):
            return form

        class Refused(form):
            def full_clean(self) -> None:
                super().full_clean()
                self.add_error(None, refusal)

        Refused.base_fields = form.base_fields  # an admin may have altered them in place
        return Refused

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if context["original"] is not None:
            formsets = [inline.formset for inline in context["inline_admin_formsets"]]
            context["stamp"] = _sign(_digests(context["adminform"].form), formsets)
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        """A list with `list_editable` is a form too."""
        saving = "_save" in request.POST and STAMP in request.POST
        if saving and self.has_change_permission(request):
            with transaction.atomic(using=router.db_for_write(self.model)):
                request.changed_meanwhile = self._merge_list(request)  # type: ignore[attr-defined]
                page: Any = super().changelist_view(request, *args, **kwargs)
        else:
            page = super().changelist_view(request, *args, **kwargs)
        context = getattr(page, "context_data", None) or {}
        if formset := getattr(context.get("cl"), "formset", None):
            context["stamp"] = _sign({}, [formset])
        return page

    def get_changelist_formset(self, request: HttpRequest, **kwargs: Any) -> Any:
        formset: Any = super().get_changelist_formset(request, **kwargs)
        if not (refusal := _refusal(request)):
            return formset

        class Refused(formset):
            def clean(self) -> None:
                raise forms.ValidationError(refusal)

        return Refused

    def _locked(self, request: HttpRequest, object_id: str) -> models.Model | None:
        to_field = request.POST.get("_to_field", request.GET.get("_to_field"))
        if to_field and not self.to_field_allowed(request, to_field):
            return None
        if (row := self.get_object(request, unquote(object_id), to_field)) is None:
            return None
        # Its owners come first, as they do in a deletion or an import: otherwise, deadlocks.
        for field in self.opts.concrete_fields:
            if field.remote_field and field.remote_field.on_delete is models.CASCADE:
                _lock(field.related_model, [field.value_from_object(row)])
        _lock(self.model, [row.pk])
        for formset, _inline in self._formsets(request, row):
            _lock(formset.model, formset.get_queryset().values("pk"))
        return self.get_object(request, unquote(object_id), to_field)

    def _formsets(self, request: HttpRequest, row: models.Model) -> Iterator[tuple[Any, Any]]:
        """The inlines as they would be drawn now, under the prefixes that Django gives them."""
        seen = []
        for formset, inline in self.get_formsets_with_inlines(request, row):
            seen.append(prefix := formset.get_default_prefix())
            if seen.count(prefix) > 1 or not prefix:
                prefix = f"{prefix}-{seen.count(prefix)}"
            options = self.get_formset_kwargs(request, row, inline, prefix)
            yield formset(**options | {"data": None, "files": None}), inline

    def _merge(self, request: HttpRequest, row: models.Model) -> list[str]:
        """Brings the posted data up to date, and says what others changed."""
        shown, inlines = _stamp(request)
        fields = flatten_fieldsets(self.get_fieldsets(request, row))
        form = self.get_form(request, row, change=True, fields=fields)(instance=row)
        data = request.POST.copy()
        changes = _merge_form(form, shown, data)
        for formset, inline in self._formsets(request, row):
            editable = inline.has_change_permission(request, row)
            rows = inlines.get(formset.prefix, {})
            changes += _merge_rows(formset, rows, data, request.FILES, editable)
        request.POST = data  # type: ignore[assignment]
        return changes

    def _merge_list(self, request: HttpRequest) -> list[str]:
        data = request.POST.copy()
        posted = self.get_changelist_formset(request)(data)
        shown = _stamp(request)[1].get(posted.prefix, {})
        _lock(self.model, list(shown))
        rows = {str(row.pk): row for row in self.get_queryset(request).filter(pk__in=list(shown))}
        changes = []
        for prefix in map(posted.add_prefix, range(posted.total_form_count())):
            if row := rows.get(key := str(data.get(f"{prefix}-{self.opts.pk.name}"))):
                form = posted.form(instance=row, prefix=prefix)
                changes += _merge_form(form, shown[key], data, f"{row} › ")
        request.POST = data  # type: ignore[assignment]
        return changes

    def _deleted(self, request: HttpRequest) -> HttpResponse:
        shown, _inlines = _stamp(request)
        posted = {name: _words(request.POST.getlist(name)) for name in shown}
        typed = [
            w for name, words in posted.items() if _digest(words) != shown[name] for w in words
        ]
        context = self.admin_site.each_context(request) | {"opts": self.opts, "typed": typed}
        context["title"] = _("Not saved: this was deleted while you had it open.")
        return TemplateResponse(request, "admin/deleted.html", context, status=409)


def _lock(model: Any, keys: Any) -> None:
    rows = model._base_manager.filter(pk__in=keys).order_by("pk")
    list(rows.select_for_update(no_key=True).values_list("pk"))


def _refusal(request: HttpRequest) -> list[Any]:
    changes: list[str] = getattr(request, "changed_meanwhile", [])
    headline = _("Not saved: this changed while you had it open. Check, and save again.")
    return [headline, *changes] if changes else []


def _sign(own: Digests, formsets: list[Any]) -> str:
    rows = {each.prefix: {_key(f): _digests(f) for f in each.initial_forms} for each in formsets}
    return signing.dumps([own, rows], salt=STAMP, compress=True)


def _stamp(request: HttpRequest) -> tuple[Digests, dict[str, dict[str, Digests]]]:
    try:
        return signing.loads(request.POST[STAMP], salt=STAMP)
    except signing.BadSignature as error:
        raise BadRequest("The form's stamp is damaged.") from error


def _merge_form(form: Any, shown: Digests, data: QueryDict, where: str = "") -> list[str]:
    changes = []
    for field in _edited(form):
        before = shown.get(field.name)
        if before == _digest(_stored(field)):
            continue
        # It may say what is stored already, as after a double submit.
        agrees = _agrees(field, data)
        if agrees or before in {None, _digest(_posted(field, data))}:
            _put(field, data)
        elif field.field.show_hidden_initial:
            _write(data, field.field.hidden_widget(), field.html_initial_name, field.value())
        if not agrees and field.name not in UNREPORTED:
            changes.append(_note(f"{where}{field.label}", _display(field)))
    return changes


def _merge_rows(
    formset: Any, shown: dict[str, Digests], data: QueryDict, files: MultiValueDict, editable: bool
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
        if source := old.pop(_key(form), None):
            move(source, form.prefix)
            if editable:
                changes += _merge_form(form, shown.get(_key(form), {}), data, f"{name} › ")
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
        blank, digests = formset.empty_form, shown.get(str(key), {})
        blank.prefix = prefix
        if any(digests[f.name] != _digest(_posted(f, before)) for f in blank if f.name in digests):
            if pk not in digests:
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
    return all(_agrees(field, moved) for field in _edited(form))


def _clear(data: MultiValueDict, prefixes: list[str]) -> None:
    starts = tuple(f"{start}{prefix}-" for prefix in prefixes for start in ("", "initial-"))
    for key in [key for key in data if key.startswith(starts)]:
        del data[key]


def _copy(source: MultiValueDict, old: str, target: MultiValueDict, new: str) -> None:
    for key, values in source.lists():
        if key.startswith((f"{old}-", f"initial-{old}-")):
            target.setlist(key.replace(f"{old}-", f"{new}-", 1), values)


def _key(form: Any) -> str:
    return str(form[form.instance._meta.pk.name].initial)


def _edited(form: Any) -> list[forms.BoundField]:
    """The fields that show something of the row and can change it."""
    return [f for f in form.visible_fields() if f.name in form.initial and not f.field.disabled]


def _digests(form: Any) -> Digests:
    return {field.name: _digest(_stored(field)) for field in _edited(form)}


def _digest(words: list[str]) -> str:
    return salted_hmac(STAMP, repr(words), algorithm="sha256").hexdigest()[:16]


def _agrees(field: forms.BoundField, data: QueryDict) -> bool:
    value = field.field.widget.value_from_datadict(data, {}, field.html_name)
    return _posted(field, data) == _stored(field) or (
        not isinstance(field.field, forms.FileField)
        and not field.field.has_changed(field.initial, value)
    )


def _stored(field: forms.BoundField) -> list[str]:
    return _spell(field.field.widget, field.field.prepare_value(field.initial))


def _posted(field: forms.BoundField, data: QueryDict) -> list[str]:
    widget = field.field.widget
    return _spell(widget, widget.value_from_datadict(data, {}, field.html_name))


def _spell(widget: Any, value: Any) -> list[str]:
    """A value as a browser sends it, so that stored and posted ones can be compared."""
    return [word for _name, words in _inputs(widget, "", value) for word in _words(words)]


def _words(values: list[str]) -> list[str]:
    return sorted(filter(None, (value.replace("\r\n", "\n").strip() for value in values)))


def _inputs(widget: Any, name: str, value: Any) -> Iterator[tuple[str, list[str]]]:
    widget = getattr(widget, "widget", widget)  # admin wraps those of related fields
    if isinstance(widget, forms.MultiWidget):
        parts: Any = value if isinstance(value, list | tuple) else widget.decompress(value)
        suffixes = widget.widgets_names  # type: ignore[attr-defined]
        for part, suffix, each in zip(widget.widgets, suffixes, parts, strict=False):
            yield from _inputs(part, name + suffix, each)
    elif isinstance(widget, forms.CheckboxInput):
        yield name, ["on"] if widget.check_test(value) else []
    elif isinstance(text := widget.format_value(value), list):
        yield name, text
    elif isinstance(widget, forms.TextInput):  # a browser drops its line breaks
        yield name, ["".join(str(text or "").splitlines())]
    else:
        yield name, [str(text or "")]


def _put(field: forms.BoundField, data: QueryDict) -> None:
    _write(data, field.field.widget, field.html_name, field.value())
    if field.field.show_hidden_initial:
        _write(data, field.field.hidden_widget(), field.html_initial_name, field.value())


def _write(data: QueryDict, widget: Any, name: str, value: Any) -> None:
    for key, values in _inputs(widget, name, value):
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
