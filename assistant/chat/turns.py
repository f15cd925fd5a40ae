"""Stores a turn with all that goes with it, in one transaction."""

from contextlib import nullcontext
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone
from rest_framework.exceptions import NotFound

from assistant.chat import spend
from assistant.chat.answer import Answering
from assistant.handoff.opening import open_handoff
from assistant.models import Conversation, Handoff, Status, ToolCall, Turn
from assistant.chat.question import Question
from assistant.statements import Statement, execute, storing

TITLE_LENGTH = 80


def save(turn: Turn, answering: Answering) -> None:
    answering.fill(turn)
    question, calls = answering.question, _calls(answering)
    bill = (settings.GEMINI_MODEL, "voice" if question.audio else "chat", answering.meter)
    handed_off = turn.status == Status.HANDED_OFF
    # The charges come last: all visitors share one row, which stays locked until the commit.
    statements = [
        _conversation(turn, question),
        storing(turn),
        *spend.charge(question.asker, *bill),
    ]
    try:
        with transaction.atomic() if calls or handed_off else nullcontext():
            ((turn.pk,),) = execute(*statements)[1]
            for call in calls:
                call.turn_id = turn.pk
            if calls:
                execute(*map(storing, calls))
            if handed_off:
                open_handoff(turn.conversation_id, Handoff.Reason.LIMIT)
    except IntegrityError:  # the conversation was deleted while the model was writing
        spend.record(question.asker, *bill)
        raise NotFound() from None


def _conversation(turn: Turn, question: Question) -> Statement:
    if question.conversation:
        sql = "UPDATE assistant_conversation SET updated_at = %s, lang = %s WHERE id = %s"
        return Statement(sql, [timezone.now(), question.lang, question.conversation])
    title = " ".join(turn.question.split())[:TITLE_LENGTH]
    user = question.asker.user
    return storing(
        Conversation(id=turn.conversation_id, user=user, title=title, lang=question.lang)
    )


def _calls(answering: Answering) -> list[ToolCall]:
    user = answering.question.asker.user
    caller = {"user": user, "username": user.get_username() if user else ""}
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
