"""Opens a conversation's one hand-off."""

from uuid import UUID

from django.utils import timezone

from assistant.models import Handoff


def open_handoff(conversation: UUID, reason: Handoff.Reason, email: str = "") -> None:
    """Call it in a transaction that has locked the conversation, as every change to one does."""
    handoff = Handoff.objects.filter(conversation=conversation).first()
    if handoff is None or handoff.state == Handoff.State.CLOSED:
        handoff = handoff or Handoff(conversation_id=conversation)
        handoff.state, handoff.reason = Handoff.State.OPEN, reason
        handoff.created_at = timezone.now()
        handoff.save()
    if email:
        Handoff.objects.filter(pk=handoff.pk).update(email=email)
