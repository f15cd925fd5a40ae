"""The record of each tool call. A sensitive call's record is also its approval."""

import uuid
from typing import Any

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.models.conversations import Turn


def keep_sensitive(collector: Collector, field: Any, calls: models.QuerySet, using: str) -> None:
    """What was done outlives the conversation; what was merely read does not."""
    models.CASCADE(collector, field, calls.filter(sensitive=False), using)
    models.SET_NULL(collector, field, calls.filter(sensitive=True), using)


class ToolCall(models.Model):
    class Outcome(models.TextChoices):
        OK = "ok", _("Done")
        FAILED = "failed", _("Failed")
        UNKNOWN = "unknown", _("Outcome unknown")
        PENDING = "pending", _("Waiting for confirmation")
        DECLINED = "declined", _("Declined")
        EXPIRED = "expired", _("Expired")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    created_at = models.DateTimeField(_("time"), default=timezone.now, db_index=True)
    turn = models.ForeignKey(Turn, keep_sensitive, null=True, related_name="calls")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", editable=False
    )
    # Says who it was even after the account is deleted. Empty for a visitor.
    username = models.CharField(_("user"), max_length=150, blank=True)
    tool = models.TextField(_("tool"))
    args = models.JSONField(_("arguments"), default=dict)
    # Its turn's, since the arguments may quote a passage.
    origins = ArrayField(models.BigIntegerField(), default=list, db_default=[])
    sensitive = models.BooleanField(_("sensitive"), default=False)
    summary = models.TextField(_("summary"), blank=True)
    outcome = models.CharField(_("outcome"), max_length=10, choices=Outcome)
    duration_ms = models.PositiveIntegerField(_("duration (ms)"), default=0)
    expires_at = models.DateTimeField(null=True)
    # Set as a confirmed call starts. One that still waits with it was cut short, by a crash.
    idempotency_key = models.UUIDField(null=True, editable=False)
    # While a confirmed call runs: the time by which it has ended, unless it was cut short.
    running_until = models.DateTimeField(null=True, editable=False)

    class Meta:
        indexes = [
            models.Index(
                fields=["expires_at"], condition=models.Q(outcome="pending"), name="pending_calls"
            )
        ]
        ordering = ["-created_at"]
        verbose_name = _("tool call")
        verbose_name_plural = _("tool calls")

    def __str__(self) -> str:
        return self.tool

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()
