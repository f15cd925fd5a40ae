"""A row's history page, with what deleted users did to it."""

from operator import attrgetter
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.contrib.auth import get_user_model
from django.http import HttpRequest


class WholeHistory(admin.ModelAdmin):
    def history_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> Any:
        response = super().history_view(request, object_id, *args, **kwargs)
        context = getattr(response, "context_data", None) or {}
        if "action_list" in context and (former := self._former(unquote(object_id))):
            stored = context["action_list"].paginator
            entries = sorted([*stored.object_list, *former], key=attrgetter("action_time"))
            paginator = self.get_paginator(request, entries, stored.per_page)  # type: ignore[arg-type]
            page = paginator.get_page(request.GET.get(context["page_var"]))
            context["action_list"], context["pagination_required"] = page, page.has_other_pages()
            context["page_range"] = paginator.get_elided_page_range(page.number)
        return response

    def _former(self, object_id: str) -> list[Any]:
        """As Django's own entries, unsaved. The site is built before models can be imported."""
        kept = apps.get_model("config.FormerEntry").objects.filter(
            content_type__app_label=self.opts.app_label,
            content_type__model=self.opts.model_name,
            object_id=object_id,
        )
        return [
            apps.get_model("admin.LogEntry")(
                user=get_user_model()(username=each.username),
                action_time=each.action_time,
                change_message=each.change_message,
            )
            for each in kept
        ]
