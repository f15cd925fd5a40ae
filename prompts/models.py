"""The layers of the system instruction that admins edit."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _
from simple_history.models import HistoricalRecords


class Prompt(models.Model):
    class Layer(models.TextChoices):
        SCOPE = "scope", _("Scope")
        INSTRUCTIONS = "instructions", _("Instructions")

    layer = models.CharField(_("layer"), max_length=20, choices=Layer, unique=True)
    text = models.TextField(_("text"), blank=True, max_length=20_000)
    version = models.PositiveIntegerField(_("version"), db_default=0, editable=False)
    history = HistoricalRecords()

    class Meta:
        db_table = "ai_prompts"
        constraints = [
            models.CheckConstraint(
                condition=models.Q(layer__in=["scope", "instructions"]), name="known_layer"
            )
        ]
        ordering = ["-layer"]
        verbose_name = _("prompt")
        verbose_name_plural = _("prompts")

    def __str__(self) -> str:
        return self.get_layer_display()

    def save(self, *args: Any, **kwargs: Any) -> None:
        # One count across the layers, so that a single number tells what an answer was given.
        self.version = 1 + (Prompt.objects.aggregate(last=models.Max("version"))["last"] or 0)
        super().save(*args, **kwargs)
