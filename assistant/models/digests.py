"""What admin reads in place of the turns, which are too wide to scan.

Triggers keep these tables, however a turn is written: see `migrations/digests.sql`.
"""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from assistant.models.conversations import Conversation, Turn

KEPT_BY_TRIGGERS: dict[str, Any] = {
    "on_delete": models.DO_NOTHING,
    "db_constraint": False,
    "related_name": "+",
}


class Gap(models.Model):
    """Questions with one normalised text that got no good answer. It goes with the last of them."""

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        ANSWERED = "answered", _("Answered")
        DISMISSED = "dismissed", _("Dismissed")

    id = models.BigIntegerField(primary_key=True)  # a hash of the text and of `staff`
    staff = models.BooleanField()
    asked = models.IntegerField(_("times asked"))
    disliked = models.IntegerField(_("thumbs down"))
    last_at = models.DateTimeField(_("last asked"))
    state = models.CharField(_("state"), max_length=10, choices=State, db_default=State.OPEN)
    closed_at = models.DateTimeField(null=True)

    question = ""  # The latest wording, where a page has looked it up.

    class Meta:
        default_permissions = ("view", "change")
        ordering = ["-asked", "-last_at"]
        verbose_name = _("knowledge gap")
        verbose_name_plural = _("knowledge gaps")

    def __str__(self) -> str:
        return f"#{self.pk}"


class Digest(models.Model):
    """One question, for as long as its turn is kept."""

    turn = models.OneToOneField(Turn, primary_key=True, **KEPT_BY_TRIGGERS)
    conversation = models.ForeignKey(Conversation, db_index=False, **KEPT_BY_TRIGGERS)
    gap = models.ForeignKey(Gap, null=True, db_index=False, **KEPT_BY_TRIGGERS)
    created_at = models.DateTimeField()
    staff = models.BooleanField()
    sourced = models.BooleanField()
    degraded = models.BooleanField()
    rating = models.SmallIntegerField(null=True)
    first_word_ms = models.IntegerField(null=True)
    topic = models.TextField()  # the question, without case, accents or punctuation

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(
                fields=["gap", "turn"], condition=models.Q(gap__isnull=False), name="gap_questions"
            )
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"


class Tally(models.Model):
    """Counts by quarter of an hour, so that they add up to days in any time zone.

    Deleting a conversation leaves them as they are.
    """

    pk = models.CompositePrimaryKey("quarter", "staff")
    quarter = models.DateTimeField()
    staff = models.BooleanField()
    questions = models.IntegerField()
    sourced = models.IntegerField()
    degraded = models.IntegerField()
    liked = models.IntegerField()
    disliked = models.IntegerField()

    class Meta:
        default_permissions = ()
        permissions = [
            ("view_statistics", "Can view the dashboard's statistics"),
            ("test_connection", "Can test the connection to Gemini"),
        ]
        verbose_name = _("dashboard")

    def __str__(self) -> str:
        return str(self.quarter)
