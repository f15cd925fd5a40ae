"""Refuses an admin form whose rows changed after it was drawn, and keeps what was typed.

On a post, the rows are locked and compared with the stamp that the page carries.
"""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.utils import flatten_fieldsets, unquote
from django.db import models, router, transaction
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _

from config.admin import merging, stamps
from config.admin.stamps import STAMP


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
            context["stamp"] = stamps.sign(stamps.fingerprints(context["adminform"].form), formsets)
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
            context["stamp"] = stamps.sign({}, [formset])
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
        # Lock its parent rows first, as a deletion or an import does, to avoid deadlocks.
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
        shown, inlines = stamps.read(request)
        fields = flatten_fieldsets(self.get_fieldsets(request, row))
        form = self.get_form(request, row, change=True, fields=fields)(instance=row)
        data = request.POST.copy()
        changes = merging.merge_form(form, shown, data)
        for formset, inline in self._formsets(request, row):
            editable = inline.has_change_permission(request, row)
            rows = inlines.get(formset.prefix, {})
            changes += merging.merge_rows(formset, rows, data, request.FILES, editable)
        request.POST = data  # type: ignore[assignment]
        return changes

    def _merge_list(self, request: HttpRequest) -> list[str]:
        data = request.POST.copy()
        posted = self.get_changelist_formset(request)(data)
        shown = stamps.read(request)[1].get(posted.prefix, {})
        _lock(self.model, list(shown))
        rows = {str(row.pk): row for row in self.get_queryset(request).filter(pk__in=list(shown))}
        changes = []
        for prefix in map(posted.add_prefix, range(posted.total_form_count())):
            if row := rows.get(key := str(data.get(f"{prefix}-{self.opts.pk.name}"))):
                form = posted.form(instance=row, prefix=prefix)
                changes += merging.merge_form(form, shown[key], data, f"{row} › ")
        request.POST = data  # type: ignore[assignment]
        return changes

    def _deleted(self, request: HttpRequest) -> HttpResponse:
        shown, _inlines = stamps.read(request)
        posted = {name: stamps.normalised(request.POST.getlist(name)) for name in shown}
        typed = [
            w
            for name, words in posted.items()
            if stamps.fingerprint(words) != shown[name]
            for w in words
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
