"""Stores a turn when its question arrives, and again, with all that goes with it, when it ends."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from assistant.chat import (
    background,
    faults,
    offers,
    replacing,
    replies,
    resending,
    retrieval,
    spend,
    withheld,
)
from assistant.chat.attachments import keeping
from assistant.chat.errors import NotFound
from assistant.chat.events import Action, Answer, Approval, Citation, Step
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.models import DEGRADED, Conversation, Status, ToolCall, Turn

TITLE_LENGTH = 80
# What an answer writes. A rating is not among them: it may have come meanwhile.
ANSWER_FIELDS = ["status", "reply", "html", "steps", "sources", "actions", "paused", "origins"]

# A deletion takes the same lock. Every answer runs it, at a fraction of the ORM's cost.
_LOCK = """
    SELECT rating FROM assistant_conversation c JOIN assistant_turn t ON conversation_id = c.id
    WHERE t.id = %s FOR NO KEY UPDATE
"""

# Sent with `turn` and `meter`, in the transaction that saves the end of a turn.
ended = Signal()


def conversation_of(question: Question) -> Conversation:
    """The asker's own, or a new one that is not saved yet."""
    user = question.asker.user
    resending.refuse_repeat(question)
    if question.conversation is None:
        return Conversation(user=user, title=_title(question.message), lang=question.lang)
    try:
        conversation = Conversation.objects.get(pk=question.conversation, user=user)
    except Conversation.DoesNotExist:
        raise NotFound from None
    if question.replace:  # refused before it can decline a card
        replacing.replaceable(conversation, question.replace)
    return conversation


def begin(
    question: Question, conversation: Conversation, within: frozenset[int] | None = None
) -> Turn:
    """The question's turn, which reads as stopped until its end is saved."""
    with resending.once(question):
        return _begin(question, conversation, within)


def _begin(question: Question, conversation: Conversation, within: frozenset[int] | None) -> Turn:
    if question.conversation is None:
        conversation.save(force_insert=True)
    else:
        row = Conversation.objects.filter(pk=conversation.pk)
        if not row.update(updated_at=timezone.now(), lang=question.lang):
            raise NotFound
    if question.approval is None:
        old = question.replace and replacing.replaceable(
            conversation, question.replace, locked=True
        )
        turn = Turn.objects.create(
            conversation=conversation,
            status=Status.STOPPED,
            question=question.message,
            key=resending.key_of(question),
            spoken=bool(question.audio),
            attachments=keeping.send(question.attachments, conversation),
            origins=[*question.origins],
            kept_until=timezone.now() + background.LEASE if question.background else None,
        )
        gone = old and replacing.replace(old, turn)
        if old and gone and question.message and conversation.title == _title(old.question):
            row.update(title=_title(question.message))
        return turn
    # Its card expires, since resuming would send its passages to the model again.
    lost = conversation.turns.filter(withheld.from_model(question.asker.user, within))
    card = ToolCall.objects.filter(pk=question.approval.id, outcome=ToolCall.Outcome.PENDING)
    card.filter(turn__in=lost).update(expires_at=timezone.now())
    try:
        return conversation.turns.defer("paused").get(calls=question.approval.id)
    except Turn.DoesNotExist:
        raise NotFound from None


def save(
    turn: Turn,
    question: Question,
    progress: Progress,
    model: str,
    written: replies.Written | None = None,
) -> replies.Written:
    written, leg = written or replies.write(progress), progress.leg
    fill(turn, progress, written)
    turn.question = leg.transcript or turn.question
    turn.offer = written.offer or offers.is_request(turn.question)
    with transaction.atomic():
        if kept := _lock(turn):
            (turn.rating,) = kept
            if leg.transcript and not question.conversation:
                row = Conversation.objects.filter(pk=turn.conversation_id)
                row.update(title=_title(leg.transcript))
            turn.save(
                update_fields=[
                    *ANSWER_FIELDS,
                    "question",
                    "offer",
                    "prompt_version",
                    "first_word_ms",
                ]
            )
            record_calls(question.asker.user, progress, turn)
            ended.send(Turn, turn=turn, meter=leg.meter)
        faults.record(model, leg.last_call, called=bool(leg.finished or progress.approval))
        # Last, since all visitors share one row, which stays locked until the commit.
        feature = "voice" if question.audio else "chat"
        spend.record(question.asker, model, feature, leg.meter, turn.conversation.assistant_id)
    if not kept:
        raise NotFound
    return written


def _lock(turn: Turn) -> tuple[int | None] | None:
    """Its rating, which may have come since it was read, or None if it has been deleted."""
    with connection.cursor() as cursor:
        cursor.execute(_LOCK, [turn.pk])
        return cursor.fetchone()


def fill(turn: Turn, progress: Progress, written: replies.Written) -> None:
    """Write the answer, as far as it has got, on its turn."""
    turn.status, turn.reply, turn.html = progress.status, written.reply, written.html
    turn.steps = retrieval.to_store(progress.steps, {source.n for source in written.sources})
    turn.sources = [asdict(source) for source in written.sources]
    turn.actions = [asdict(action) for action in progress.actions]
    turn.origins = sorted({*turn.origins, *progress.origins})
    turn.paused = progress.dump() if progress.approval else ""


def record_calls(user: User | None, progress: Progress, turn: Turn | None) -> None:
    """Add the calls that ran to the audit list, and the one that waits, if it has a turn."""
    caller: dict[str, Any] = {
        "turn": turn,
        "user": user,
        "username": user.get_username() if user else "",
    }
    caller["origins"] = turn.origins if turn else progress.origins
    calls = [
        ToolCall(
            tool=each.step.tool,
            args=each.step.args,
            sensitive=bool(turn) and each.sensitive,
            outcome=ToolCall.Outcome.OK if each.step.ok else ToolCall.Outcome.FAILED,
            duration_ms=each.ms,
            **caller,
        )
        for each in progress.leg.finished
    ]
    if turn and progress.approval:
        expiry = timezone.now() + timedelta(minutes=settings.PARLOIR_APPROVAL_MINUTES)
        pending = {"sensitive": True, "outcome": ToolCall.Outcome.PENDING, "expires_at": expiry}
        calls.append(ToolCall(**vars(progress.approval), **pending, **caller))
    if calls:
        ToolCall.objects.bulk_create(calls)


def as_answer(turn: Turn, approval: Approval | None = None) -> Answer:
    return Answer(
        **outline(turn),
        steps=[Step(**step) for step in turn.steps],
        sources=[Citation(**source) for source in turn.sources],
        actions=[Action(**action) for action in turn.actions],
        approval=approval,
    )


def outline(turn: Turn) -> dict[str, Any]:
    """The plain fields of its `Answer`."""
    heard = turn.spoken and (turn.question or turn.status == Status.SILENT)  # "" means silence
    return {
        "conversation": str(turn.conversation_id),
        "turn": turn.pk,
        "reply": turn.reply,
        "html": turn.html,
        "transcript": turn.question if heard else None,
        "degraded": turn.status in DEGRADED,
        "handoff": turn.status in {Status.HANDED_OFF, Status.FORWARDED},
        "forwarded": turn.status == Status.FORWARDED,
        "offer": turn.offer,
        "truncated": turn.status == Status.TRUNCATED,
        "quoted": turn.status == Status.QUOTED
        or (turn.status in replies.QUOTING and bool(turn.sources)),
    }


def _title(question: str) -> str:
    return " ".join(question.split())[:TITLE_LENGTH]
