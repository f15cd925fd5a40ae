"""What the pages of documents and fragments share: who may publish, and the index's state."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.db import models, transaction
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from knowledge.embedding import indexing
from knowledge.embedding.protocol import model_name
from knowledge.models import Audience, Entry
from knowledge.tasks import schedule_embedding

STAFF_DOCUMENT = _("Its document is for staff only. Publish that first.")


def may_publish(request: HttpRequest) -> bool:
    return request.user.has_perm("knowledge.publish_document")


def may_touch(request: HttpRequest, entry: Entry | None) -> bool:
    """Changing what visitors see is publishing too."""
    return entry is None or entry.audience != Audience.PUBLIC or may_publish(request)


class EntryAdmin(admin.ModelAdmin):
    change_list_template = "knowledge/list.html"
    list_per_page = 50
    actions = ["publish"]
    show_facets = admin.ShowFacets.NEVER
    radio_fields = {"audience": admin.HORIZONTAL}
    formfield_overrides = {models.URLField: {"assume_scheme": "https"}}

    class Media:
        css = {"all": ["knowledge/admin.css"]}

    @admin.display(description=_("title"), ordering="title")
    def name(self, entry: Entry) -> str:
        return format_html("<bdi>{}</bdi>", entry)

    @admin.action(description=_("Publish"), permissions=["publish"])
    def publish(self, request: HttpRequest, entries: models.QuerySet[Any]) -> None:
        with transaction.atomic():
            chosen = list(entries.filter(audience=Audience.STAFF).values_list("pk", flat=True))
            rows = self.model.objects.filter(pk__in=chosen)
            rows.update(audience=Audience.PUBLIC)
            published = rows.filter(audience=Audience.PUBLIC)
            message = [{"changed": {"fields": ["Audience"]}}]
            LogEntry.objects.log_actions(cast(int, request.user.pk), published, CHANGE, message)
        if published:
            self.message_user(request, _("Published: %d.") % len(published))
        if len(published) < len(chosen):
            self.message_user(request, STAFF_DOCUMENT, messages.WARNING)

    def has_publish_permission(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request) and may_publish(request)

    def has_change_permission(self, request: HttpRequest, obj: Entry | None = None) -> bool:
        return super().has_change_permission(request) and may_touch(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Entry | None = None) -> bool:
        return super().has_delete_permission(request) and may_touch(request, obj)

    def formfield_for_dbfield(
        self, db_field: models.Field, request: HttpRequest, **kwargs: Any
    ) -> forms.Field | None:
        if db_field.name == "title":
            kwargs |= {"widget": forms.TextInput({"dir": "auto"}), "max_length": 500}
        if db_field.name == "audience":
            kwargs["help_text"] = _("Staff is everyone who signs in. Public includes visitors.")
            if not may_publish(request):
                kwargs["choices"] = [(Audience.STAFF, Audience.STAFF.label)]
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        schedule_embedding()

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        context = {"index": indexing.status, "model": model_name()}
        return super().changelist_view(request, context | (extra_context or {}))
