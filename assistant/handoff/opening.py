"""Opens and closes a conversation's one hand-off."""

from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from assistant.handoff.team import announce
from assistant.models import Conversation, Handoff, Status, Turn


@transaction.atomic(savepoint=False)
def open_handoff(conversation: UUID, reason: Handoff.Reason, email: str = "") -> bool:
    """Open it, or open it again. False if the conversation has just been deleted."""
    now = timezone.now()
    # This locks the conversation: racing requests take turns, and retention passes it by.
    if not Conversation.objects.filter(pk=conversation).update(updated_at=now):
        return False
    handoff, new = Handoff.objects.get_or_create(
        conversation_id=conversation, defaults={"reason": reason}
    )
    row = Handoff.objects.filter(pk=handoff.pk)
    if email:
        row.update(email=email)
    if not handoff.is_open:
        opening = {"created_at": now, "announced_at": None, "closed_at": None}
        row.update(state=Handoff.State.OPEN, reason=reason, **opening)
    if settings.EMAIL_URL and (new or not handoff.is_open):
        announce.defer()
    return True


def open_if_unfinished(turn: Turn, **kwargs: object) -> None:
    if turn.status == Status.HANDED_OFF:
        open_handoff(turn.conversation_id, Handoff.Reason.LIMIT)


def close(handoffs: QuerySet[Handoff]) -> int:
    still_open = handoffs.filter(state=Handoff.State.OPEN)
    return still_open.update(state=Handoff.State.CLOSED, closed_at=timezone.now())


def undo_close(handoff: Handoff) -> bool:
    """Not once the user has gone on: only they can hand over what they asked since."""
    if handoff.turns().count() < handoff.conversation.turns.count():
        return False
    Handoff.objects.filter(pk=handoff.pk).update(state=Handoff.State.OPEN, closed_at=None)
    return True
