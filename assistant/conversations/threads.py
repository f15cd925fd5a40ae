"""Stored conversations, as their owners see them."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from assistant.chat.events import Action, Answer, Approval, Source, Step
from assistant.models import DEGRADED, Conversation, Handoff, Status, ToolCall, Turn


@dataclass(frozen=True)
class PastAnswer(Answer):
    question: str
    rating: int | None
    author: str | None
    stopped: bool


def owned(user: User | None) -> QuerySet[Conversation]:
    """A user's own conversations or, for None, those that an id alone opens."""
    return Conversation.objects.filter(user=user)


def answer(turn: Turn, approval: Approval | None = None) -> Answer:
    heard = turn.spoken and (turn.question or turn.status == Status.SILENT)  # "" means silence
    return Answer(
        conversation=str(turn.conversation_id),
        turn=turn.pk,
        reply=turn.reply,
        html=turn.html,
        transcript=turn.question if heard else None,
        degraded=turn.status in DEGRADED,
        handoff=turn.status == Status.HANDED_OFF,
        truncated=turn.status == Status.TRUNCATED,
        quoted=turn.status == Status.QUOTED or (turn.status in DEGRADED and bool(turn.sources)),
        steps=[Step(**step) for step in turn.steps],
        sources=[Source(**source) for source in turn.sources],
        actions=[Action(**action) for action in turn.actions],
        approval=approval,
    )


def thread(conversation: Conversation) -> dict[str, Any]:
    """The whole conversation, ready to be sent as JSON."""
    pending = ToolCall.objects.filter(
        turn__conversation=conversation, outcome=ToolCall.Outcome.PENDING
    )
    waiting = {call.turn_id: call for call in pending}
    handoff = Handoff.objects.filter(conversation=conversation).values_list("state", "email")
    state, email = handoff.first() or (None, "")
    return {
        "conversation": str(conversation.pk),
        "title": str(conversation),
        "handoff": state,
        "reachable": bool(email),
        "turns": [_past(turn, waiting.get(turn.pk)) for turn in conversation.turns.defer("paused")],
    }


def _past(turn: Turn, call: ToolCall | None) -> dict[str, Any]:
    card = None
    if call and call.expired:
        outcome = ToolCall.Outcome.UNKNOWN if call.idempotency_key else ToolCall.Outcome.EXPIRED
        turn.actions.append({"summary": call.summary, "outcome": outcome.value})
    elif call:
        card = vars(Approval(str(call.pk), call.tool, call.args, call.summary))
    return vars(answer(turn)) | {
        "steps": turn.steps,
        "sources": turn.sources,
        "actions": turn.actions,
        "approval": card,
        "question": turn.question,
        "rating": turn.rating,
        "author": turn.author or None,
        "stopped": turn.status == Status.STOPPED,
    }
