"""A conversation that waits for a person, and the e-mails that carry that person's replies."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from assistant.models.conversations import Conversation, Status, Turn


class Handoff(models.Model):
    class Reason(models.TextChoices):
        LIMIT = "limit", _("The assistant could not finish")
        ASKED = "asked", _("The user asked for a person")

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        CLOSED = "closed", _("Closed")

    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="handoff")
    # These three describe its latest opening.
    created_at = models.DateTimeField(_("opened"), default=timezone.now)
    announced_at = models.DateTimeField(null=True, editable=False, db_index=True)
    closed_at = models.DateTimeField(null=True, editable=False)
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
        indexes = [models.Index(fields=["-state", "-created_at", "-id"], name="inbox")]
        ordering = ["-state", "-created_at"]  # the open ones first
        verbose_name = _("hand-off")
        verbose_name_plural = _("hand-offs")

    def __str__(self) -> str:
        return f"#{self.pk}"  # admin's log keeps this after the conversation is deleted

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def address(self) -> str:
        user = self.conversation.user
        return user.email if user else self.email

    @property
    def asker(self) -> str:
        user = self.conversation.user
        return user.get_full_name() or user.get_username() if user else str(_("Visitor"))

    def turns(self) -> models.QuerySet[Turn]:
        """What was handed over. What the user goes on to ask after it is closed was not."""
        turns = self.conversation.turns.defer("paused")
        if self.closed_at is None:
            return turns
        return turns.filter(
            models.Q(created_at__lte=self.closed_at) | models.Q(status=Status.PERSON)
        )


class Delivery(models.Model):
    """What became of the e-mail for one reply."""

    class State(models.TextChoices):
        QUEUED = "queued", _("E-mail on its way")
        SENT = "sent", _("E-mailed")
        RETRYING = "retrying", _("Not e-mailed yet: trying again")
        FAILED = "failed", _("Not e-mailed: sending failed")
        NO_ADDRESS = "no_address", _("Not e-mailed: no address")
        NO_SERVER = "no_server", _("Not e-mailed: EMAIL_URL is not set")

    handoff = models.ForeignKey(Handoff, models.CASCADE, related_name="deliveries")
    turn = models.OneToOneField(Turn, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    address = models.EmailField(blank=True)
    state = models.CharField(max_length=10, choices=State)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ()
        ordering = ["-id"]
        verbose_name = _("e-mail")

    def __str__(self) -> str:
        return self.get_state_display()

    @property
    def tone(self) -> str:
        """The class of its badge."""
        if self.state in (self.State.QUEUED, self.State.RETRYING):
            return ""
        return "ok" if self.state == self.State.SENT else "failed"
