"""The sample company's second assistant: an IT desk for staff, with the handbook and no tools."""

from django.apps import apps
from django.db.models import Q

from assistant.models import Assistant
from knowledge.models import DEFAULT_COLLECTION
from prompts.models import Prompt

LOGS = ("admin.LogEntry", "config.FormerEntry")
SLUG = "sample-it-desk"
SCOPE = "IT at Brindille: passwords, equipment, Wi-Fi, the VPN and suspicious e-mails."
FIELDS = {
    "name": "Sample IT desk",
    "greeting": "What is not working?",
    "suggestions": "I lost my laptop. What should I do?\nWhen do I need the VPN?",
    "all_collections": False,
    "all_tools": False,
}


def load() -> None:
    desk, new = Assistant.objects.get_or_create(slug=SLUG, defaults=FIELDS)
    if new:
        desk.collections.add(DEFAULT_COLLECTION)
        desk.prompts.create(layer=Prompt.Layer.SCOPE, text=SCOPE)
        desk.complete()


def remove() -> list[str]:
    """Delete it. If an admin has edited it, it is disabled instead, and named."""
    if not (desk := Assistant.objects.filter(slug=SLUG).first()):
        return []
    own = Q(content_type__model="assistant", object_id=str(desk.pk))
    logged = any(apps.get_model(log).objects.filter(own).exists() for log in LOGS)
    if logged or Prompt.history.filter(assistant=desk).exclude(history_user=None, former_user=""):
        Assistant.objects.filter(pk=desk.pk).update(enabled=False)
        return [str(desk)]
    desk.delete()
    return []
