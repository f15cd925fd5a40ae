"""Stores a turn with all that goes with it, in one transaction."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from assistant import spend
from assistant.answering import Answering
from assistant.handoff.opening import open_handoff
from assistant.models import Conversation, Handoff, Status, ToolCall, Turn

TITLE_LENGTH = 80


@transaction.atomic
def save(turn: Turn, answering: Answering) -> None:
    question = answering.question
    if question.conversation is None:
        Conversation.objects.create(
            pk=turn.conversation_id,
            user=question.asker.user,
            title=" ".join(turn.question.split())[:TITLE_LENGTH],
            lang=question.lang,
        )
        exists = True
    else:  # it may have been deleted while the model was writing
        conversation = Conversation.objects.filter(pk=question.conversation)
        exists = bool(conversation.update(updated_at=timezone.now(), lang=question.lang))
    if exists:
        turn.save()
        ToolCall.objects.bulk_create(_calls(turn, answering))
        if turn.status == Status.HANDED_OFF:
            open_handoff(turn.conversation_id, Handoff.Reason.LIMIT)
    # Last, because all visitors share one row, which stays locked until the commit.
    feature = "voice" if question.audio else "chat"
    spend.record(question.asker, settings.GEMINI_MODEL, feature, answering.meter)


def _calls(turn: Turn, answering: Answering) -> list[ToolCall]:
    user = answering.question.asker.user
    caller = {"turn": turn, "user": user, "username": user.get_username() if user else ""}
    calls = [
        ToolCall(
            tool=result.step.tool,
            args=result.step.args,
            sensitive=answering.toolbox.is_sensitive(result.step.tool),
            outcome=ToolCall.Outcome.OK if result.step.ok else ToolCall.Outcome.FAILED,
            duration_ms=result.ms,
            **caller,
        )
        for result in answering.toolbox.ran
    ]
    if approval := answering.exchange.approval:
        expiry = timezone.now() + timedelta(minutes=settings.PARLOIR_APPROVAL_MINUTES)
        pending = {"sensitive": True, "outcome": ToolCall.Outcome.PENDING, "expires_at": expiry}
        calls.append(ToolCall(**vars(approval), **pending, **caller))
    return calls
