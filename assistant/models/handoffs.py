"""A conversation that waits for a person."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.models.conversations import Conversation


class Handoff(models.Model):
    class Reason(models.TextChoices):
        LIMIT = "limit", _("The assistant could not finish")
        ASKED = "asked", _("The user asked for a person")

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="handoff")
    created_at = models.DateTimeField(_("opened"), default=timezone.now)
    reason = models.CharField(_("reason"), max_length=10, choices=Reason)
    state = models.CharField(_("state"), max_length=10, choices=State, default=State.OPEN)
    email = models.EmailField(_("e-mail"), blank=True)
    assignee = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        verbose_name=_("assigned to"),
        null=True,
        blank=True,
        related_name="+",
    )

    class Meta:
        ordering = ["-created_at"]
        verbose_name = _("hand-off")
        verbose_name_plural = _("hand-offs")

    def __str__(self) -> str:
        return str(self.conversation)
