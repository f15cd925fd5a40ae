"""Start-up: find the tools, and watch for deleted users."""

from django.apps import AppConfig
from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _


class AssistantConfig(AppConfig):
    name = "assistant"
    verbose_name = _("Assistant")

    def ready(self) -> None:
        from assistant.accounts import leftovers
        from assistant.tools import registry

        registry.install()
        post_delete.connect(leftovers.release, "auth.User")
