"""Opens and closes a conversation's one hand-off, and notes what its user writes meanwhile."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Case, F, OuterRef, QuerySet, Subquery, When
from django.db.models.lookups import Exact
from django.utils import timezone

from assistant.chat.turns import TITLE_LENGTH
from assistant.handoff import team
from assistant.models import Conversation, Handoff, Status, Turn

Reason, State = Handoff.Reason, Handoff.State
# Between two e-mails to the team about a user who leaves and asks again.
PAUSE = timedelta(hours=1)


@transaction.atomic(savepoint=False)
def open_handoff(
    conversation: UUID, reason: Handoff.Reason, email: str = "", forward: bool | None = None
) -> bool:
    """Open it, or open it again. False if the conversation has just been deleted.

    One that is open takes the conversation from the assistant if `forward`. By default, a new
    address is only that, and takes nothing.
    """
    # This locks the conversation: racing requests take turns, and retention passes it by.
    if not Conversation.objects.filter(pk=conversation).update(updated_at=timezone.now()):
        return False
    asked = reason == Reason.ASKED
    handoff, new = Handoff.objects.select_for_update().get_or_create(
        conversation_id=conversation,
        defaults={"reason": reason, "email": email, "forwarding": asked},
    )
    address = {"email": email} if email and email != handoff.email else {}
    if new:
        team.tell()
    elif not handoff.is_open:
        _reopen(handoff, reason, forwarding=asked, kept_back=[], **address)
    elif asked and not handoff.forwarding and (not address if forward is None else forward):
        handoff.change(reason=reason, forwarding=True, **address)
    elif address:
        handoff.change(**address)
    return True


def open_if_unfinished(turn: Turn, **kwargs: object) -> None:
    if turn.status == Status.HANDED_OFF:
        open_handoff(turn.conversation_id, Reason.LIMIT)


@transaction.atomic(savepoint=False)
def note_message(turn: Turn, **kwargs: object) -> None:
    """It is unread, and starts a wait unless one is running. Sent to a person, it reopens."""
    # The conversation before its hand-off, as everywhere.
    list(Conversation.objects.filter(pk=turn.conversation_id).select_for_update(no_key=True))
    handoff = Handoff.objects.select_for_update().filter(conversation=turn.conversation_id).first()
    if handoff is None:
        return
    others = turn.conversation.turns.exclude(pk=turn.pk)
    if not others.exclude(question="").exists():  # it was handed over with no question
        title = " ".join(turn.question.split())[:TITLE_LENGTH]
        Conversation.objects.filter(pk=turn.conversation_id).update(title=title)
    unread = F("unread") + 1
    if handoff.is_open and handoff.waiting_since:
        handoff.change(unread=unread)
    elif handoff.is_open:
        handoff.change(unread=unread, waiting_since=turn.created_at, announce_at=timezone.now())
        team.tell()
    elif turn.status == Status.FORWARDED:
        # Answering a person does not hand over what was asked of the assistant meanwhile.
        private = others.exclude(pk__in=handoff.turns().values("pk")).values_list("pk", flat=True)
        _reopen(handoff, Reason.ASKED, forwarding=True, kept_back=list(private), unread=unread)


def _reopen(handoff: Handoff, reason: Handoff.Reason, **fields: Any) -> None:
    now = timezone.now()
    times = {"created_at": now, "waiting_since": now, "closed_at": None}
    due = max(now, handoff.announce_at or now)
    handoff.change(state=State.OPEN, reason=reason, new=True, announce_at=due, **times, **fields)
    team.tell()


def close(handoffs: QuerySet[Handoff]) -> int:
    """Where a person had the last word, the user's next message is still an answer to it."""
    last = Turn.objects.filter(conversation=OuterRef("conversation")).order_by("-pk")
    replied = Exact(Subquery(last.values("status")[:1]), Status.PERSON)
    forwarding = Case(When(replied, then=True), default=False)
    return _close(handoffs, forwarding=forwarding, announce_at=None)


@transaction.atomic
def leave(conversation: Conversation) -> None:
    """The user goes back to the assistant."""
    row = Handoff.objects.filter(conversation=conversation)
    pause = Case(When(announce_at=None, then=timezone.now() + PAUSE), default=F("announce_at"))
    if not _close(row, forwarding=False, announce_at=pause):
        row.filter(forwarding=True).update(forwarding=False, revision=F("revision") + 1)


def _close(handoffs: QuerySet[Handoff], **fields: Any) -> int:
    return handoffs.filter(state=State.OPEN).update(
        state=State.CLOSED,
        closed_at=timezone.now(),
        waiting_since=None,
        new=False,
        revision=F("revision") + 1,
        **fields,
    )


def undo_close(handoff: Handoff) -> bool:
    """Not once the user has gone on: only they can hand over what they asked since."""
    if handoff.closed_at is None:
        return True
    turns = handoff.conversation.turns
    if turns.filter(created_at__gt=handoff.closed_at).exclude(status=Status.PERSON).exists():
        return False
    replied = turns.filter(status=Status.PERSON, created_at__gte=handoff.created_at).exists()
    handoff.change(
        state=State.OPEN,
        closed_at=None,
        announce_at=None,
        waiting_since=None if handoff.forwarding else timezone.now(),
        forwarding=replied or handoff.reason == Reason.ASKED,
    )
    return True
