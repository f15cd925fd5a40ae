"""Conversations, and their turns: a question with its answer."""

import uuid
from typing import Any

import pgtrigger
from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.models import words
from assistant.models.assistants import Assistant
from prompts.models import DEFAULT_ASSISTANT


class Conversations(models.QuerySet["Conversation"]):
    @transaction.atomic
    def delete(self) -> Any:
        """Lock them first: Django lists a row's dependants, and an answer may be adding to them."""
        list(Conversation.objects.filter(pk__in=self.values("pk")).select_for_update().values("pk"))
        return super().delete()


class Conversation(models.Model):
    """A visitor's has no user: its unguessable id is the only key to it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.CASCADE,
        verbose_name=_("user"),
        null=True,
        related_name="conversations",
        db_index=False,
    )
    # None once it is deleted: the conversation can then be read, and not continued.
    assistant = models.ForeignKey(
        Assistant,
        models.SET_NULL,
        verbose_name=_("assistant"),
        null=True,
        default=DEFAULT_ASSISTANT,
        db_default=DEFAULT_ASSISTANT,
        related_name="conversations",
    )
    title = models.CharField(_("title"), max_length=80, blank=True)
    words = words.of_title()
    lang = models.CharField(_("language"), max_length=2, default="en")
    created_at = models.DateTimeField(_("started"), default=timezone.now)
    updated_at = models.DateTimeField(_("last message"), default=timezone.now, db_index=True)
    # Spares the many that have none a query for their attachments.
    has_files = models.BooleanField(default=False, db_default=False, editable=False)

    objects = Conversations.as_manager()

    class Meta:
        indexes = [models.Index(fields=["user", "-updated_at"])]
        ordering = ["-updated_at"]
        permissions = [("read_staff_questions", "Can read what staff asked")]
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")

    def __str__(self) -> str:
        return self.title or str(_("Spoken question"))

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        return Conversation.objects.filter(pk=self.pk).delete()


class Status(models.TextChoices):
    ANSWERED = "answered", _("Answered")
    TRUNCATED = "truncated", _("Cut off")
    STOPPED = "stopped", _("Stopped")
    WAITING = "waiting", _("Waiting for confirmation")
    QUOTED = "quoted", _("Quoted, with no model")
    CLOSEST = "closest", _("Only the closest passages")
    BLOCKED = "blocked", _("Blocked by the model")
    REJECTED = "rejected", _("Rejected by the model")
    UNAVAILABLE = "unavailable", _("Model unavailable")
    CAPPED = "capped", _("Usage limit reached")
    FAILED = "failed", _("Failed")
    SILENT = "silent", _("No speech")
    HANDED_OFF = "handed_off", _("Handed off")
    PERSON = "person", _("Reply from a person")
    FORWARDED = "forwarded", _("Sent to a person")


DEGRADED = (Status.UNAVAILABLE, Status.CAPPED, Status.REJECTED, Status.FAILED)


class Turn(models.Model):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="turns")
    created_at = models.DateTimeField(_("asked"), default=timezone.now, db_index=True)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.ANSWERED)
    question = models.TextField(_("question"), blank=True)
    spoken = models.BooleanField(_("spoken"), default=False)
    # The names of the files that came with it.
    attachments = ArrayField(models.TextField(), default=list, db_default=[])
    reply = models.TextField(_("reply"), blank=True)
    html = models.TextField(blank=True)
    steps = models.JSONField(_("steps"), default=list)
    sources = models.JSONField(_("sources"), default=list)
    # How each sensitive call ended: [{"summary", "outcome"}].
    actions = models.JSONField(default=list)
    # The answer's `Progress`, kept only while a sensitive call waits.
    paused = models.TextField(blank=True)
    # What the answer drew on: see `assistant/chat/withheld.py`.
    origins = ArrayField(models.BigIntegerField(), default=list, db_default=[])
    prompt_version = models.PositiveIntegerField(_("prompt version"), default=0)
    first_word_ms = models.PositiveIntegerField(null=True)
    rating = models.SmallIntegerField(_("rating"), null=True, choices=[(1, "👍"), (-1, "👎")])
    comment = models.TextField(_("comment"), blank=True)
    offer = models.BooleanField(default=False, db_default=False)  # of a person, as a button
    # The person who wrote this reply, when the assistant did not.
    author = models.CharField(_("author"), max_length=300, blank=True)
    # For an answer that outlives its connection: see `assistant/chat/background.py`.
    kept_until = models.DateTimeField(null=True)
    so_far = models.TextField(blank=True, default="", db_default="")
    stop_asked = models.BooleanField(default=False, db_default=False)
    # A hash of its asker and of the key that its client gave it.
    key = models.UUIDField(null=True, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=models.Q(key__isnull=False), name="asked_once"
            )
        ]
        ordering = ["id"]
        triggers = [
            pgtrigger.Trigger(
                name="keep_words",
                when=pgtrigger.After,
                operation=pgtrigger.Insert | pgtrigger.UpdateOf("question", "reply"),
                func=words.OF_TURN,
            )
        ]
        verbose_name = _("question")
        verbose_name_plural = _("questions")

    def __str__(self) -> str:
        return f"#{self.pk}"

    @property
    def writing(self) -> bool:
        """Its answer is still being written, in the background."""
        return self._leased and self.kept_until is not None and self.kept_until > timezone.now()

    @property
    def interrupted(self) -> bool:
        """It was being written in the background, and ended although nobody stopped it."""
        return self._leased and not (self.writing or self.stop_asked)

    @property
    def _leased(self) -> bool:
        return self.status == Status.STOPPED and self.kept_until is not None


class Wording(models.Model):
    """The words of one turn. A trigger writes a staff member's, and a job a visitor's."""

    turn = models.OneToOneField(Turn, models.CASCADE, primary_key=True, related_name="+")
    owner = models.BigIntegerField()  # the user's id, or 0
    words = SearchVectorField()

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(fields=["owner", "turn"], name="own_wordings"),
            # Each search reads the whole list of pending entries, so it is kept short.
            GinIndex(fields=["words"], name="wording_words", gin_pending_list_limit=256),
        ]

    def __str__(self) -> str:
        return f"#{self.pk}"
