"""The layers of the system instruction that admins edit."""

from typing import Any

from django.conf import settings
from django.db import models
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords

DEFAULT_ASSISTANT = 1  # the id of the one that every site has


class Authored(models.Model):
    """A version names its author even after the account is deleted."""

    former_user = models.CharField(max_length=150, default="", db_default="")

    class Meta:
        abstract = True


class Prompt(models.Model):
    class Layer(models.TextChoices):
        SCOPE = "scope", _("Scope")
        INSTRUCTIONS = "instructions", _("Instructions")

    assistant = models.ForeignKey(
        "assistant.Assistant",
        models.CASCADE,
        verbose_name=_("assistant"),
        default=DEFAULT_ASSISTANT,
        db_default=DEFAULT_ASSISTANT,
        editable=False,
        related_name="prompts",
    )
    layer = models.CharField(_("layer"), max_length=20, choices=Layer)
    text = models.TextField(_("text"), blank=True, max_length=20_000)
    version = models.PositiveIntegerField(_("version"), db_default=0, editable=False)
    history = HistoricalRecords(bases=[Authored])

    class Meta:
        db_table = "ai_prompts"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(layer__in=["scope", "instructions"]), name="known_layer"
            ),
            models.UniqueConstraint(fields=["assistant", "layer"], name="one_of_each_layer"),
        ]
        ordering = ["assistant_id", "-layer"]
        verbose_name = _("prompt")
        verbose_name_plural = _("prompts")

    def __str__(self) -> str:
        return self.get_layer_display()

    def save(self, *args: Any, **kwargs: Any) -> None:
        # One count for the site, so that a single number tells what an answer was given.
        tables = (Prompt.objects, Prompt.history)  # the history outlives a deleted assistant
        self.version = 1 + max(t.aggregate(n=models.Max("version"))["n"] or 0 for t in tables)
        super().save(*args, **kwargs)


@receiver(pre_delete, sender=settings.AUTH_USER_MODEL)
def keep_author(instance: Any, **kwargs: Any) -> None:
    Prompt.history.filter(history_user=instance).update(former_user=instance.get_username())
