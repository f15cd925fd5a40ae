"""Deleting an account, without showing the conversations that go with it."""

from typing import Any

from django.contrib.admin.utils import NestedObjects
from django.contrib.auth.admin import UserAdmin
from django.http import HttpRequest

from assistant.models import Conversation


class _WithoutConversations(NestedObjects):
    def related_objects(self, related_model: Any, related_fields: Any, objs: Any) -> Any:
        related = super().related_objects(related_model, related_fields, objs)
        return related.none() if related_model is Conversation else related


class DiscreetUserAdmin(UserAdmin):
    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        collector = _WithoutConversations(using="default", origin=objs)
        collector.collect(objs)
        counts: dict[Any, int] = {
            model: len(found) for model, found in collector.model_objs.items()
        }
        if conversations := Conversation.objects.filter(user__in=objs).count():
            counts[Conversation] = conversations
        site = self.admin_site
        forbidden = {
            model._meta.verbose_name
            for model in counts
            if site.is_registered(model)
            and not site.get_model_admin(model).has_delete_permission(request)
        }
        summary = {model._meta.verbose_name_plural: count for model, count in counts.items()}
        return list(map(str, objs)), summary, forbidden, list(map(str, collector.protected))
