"""Answers to a confirmation card. A sensitive call runs at most once, and its record says so.

The call's row leaves `pending` in the same transaction as the tool's effects, and only if it is
still pending then. Whatever races, times out or dies, both commit or neither does.
"""

import asyncio
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from rest_framework.exceptions import APIException, NotFound

from assistant.database import visit
from assistant.events import Action, Step
from assistant.exchange import Exchange, Result
from assistant.gemini import Call
from assistant.models import Status, ToolCall, Turn
from assistant.profiles import Profile
from assistant.question import Question
from assistant.tools import ToolContext, runner

Outcome = ToolCall.Outcome


class NotPending(APIException):
    status_code = 409
    default_detail = _("This action is no longer waiting for confirmation.")


async def decide(question: Question, profile: Profile) -> tuple[Turn, Exchange, Step]:
    """Run or decline the call, and give back its turn, ready to go on."""
    # Once the user has clicked, closing the tab changes nothing.
    return await asyncio.shield(_decide(question, profile))


async def _decide(question: Question, profile: Profile) -> tuple[Turn, Exchange, Step]:
    user, decision = question.asker.user, question.approval
    assert user and decision
    record = await visit(_pending, decision.id, question.conversation)
    turn, call = record.turn, Call(record.tool, record.args, None)
    assert turn
    exchange = Exchange.load(turn.paused)

    def commit(outcome: runner.Outcome) -> None:
        _settle(record, exchange, Outcome.OK, Result.success(call, outcome.result, outcome.ms))

    def refuse(outcome: ToolCall.Outcome, result: Result) -> None:
        with transaction.atomic():
            if outcome == Outcome.DECLINED:
                _claim(record)
            _settle(record, exchange, outcome, result)

    place = exchange.results.index(None)
    if not decision.approve:
        declined = Result.failure(call, "The user declined. Nothing was done. Do not ask again.")
        await visit(refuse, Outcome.DECLINED, declined)
    elif tool := profile.tools.get(call.name):
        context = ToolContext(user, question.lang, idempotency_key=str(record.pk))
        ran = await runner.run(
            tool, call.args, context, before=lambda: _claim(record), after=commit
        )
        if not ran.ok:
            await visit(refuse, Outcome.FAILED, Result.failure(call, ran.error, ran.ms))
    else:
        await visit(refuse, Outcome.FAILED, Result.failure(call, "This tool is not available."))
    result = exchange.results[place]
    assert result
    return turn, exchange, result.step


def decline_pending(conversation: UUID) -> None:
    """A new message declines whatever still waits, unless it is being carried out right now."""
    pending = ToolCall.objects.filter(turn__conversation=conversation, outcome=Outcome.PENDING)
    for record in pending.select_related("turn"):
        _abandon(record)


def expire() -> None:
    late = ToolCall.objects.filter(outcome=Outcome.PENDING, expires_at__lte=timezone.now())
    for record in late.select_related("turn"):
        _abandon(record)


def _pending(approval: UUID, conversation: UUID | None) -> ToolCall:
    calls = ToolCall.objects.filter(turn__conversation=conversation).select_related("turn")
    record = calls.filter(pk=approval, expires_at__isnull=False).first()
    if record is None:
        raise NotFound()
    if record.outcome == Outcome.PENDING and record.expired:
        _abandon(record)
    if record.outcome != Outcome.PENDING or record.expired:
        raise NotPending()
    return record


def _abandon(record: ToolCall) -> None:
    exchange = Exchange.load(record.turn.paused) if record.turn else Exchange(results=[None])
    outcome = Outcome.EXPIRED if record.expired else Outcome.DECLINED
    result = Result.failure(Call(record.tool, record.args, None), outcome)
    try:
        with transaction.atomic():
            _claim(record)
            _settle(record, exchange, outcome, result)
    except NotPending:
        pass  # someone else is answering it


def _claim(record: ToolCall) -> None:
    """Turn racers away at once, so that a tool that calls another service runs once too."""
    # Not a row lock: a tool that hangs must not keep its call from being marked as failed.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [record.pk.int % 2**63])
        (free,) = cursor.fetchone()
    if not free or not ToolCall.objects.filter(pk=record.pk, outcome=Outcome.PENDING).exists():
        raise NotPending()


def _settle(
    record: ToolCall, exchange: Exchange, outcome: ToolCall.Outcome, result: Result
) -> None:
    pending = ToolCall.objects.filter(pk=record.pk, outcome=Outcome.PENDING)
    if not pending.update(outcome=outcome, duration_ms=result.ms):
        raise NotPending()
    exchange.results[exchange.results.index(None)] = result
    exchange.actions.append(Action(record.summary, outcome.value))
    exchange.approval, exchange.status = None, Status.STOPPED
    Turn.objects.filter(calls=record).update(
        status=Status.ANSWERED,
        paused="",
        reply="",
        html="",
        sources=[],
        steps=[vars(step) for step in exchange.steps],
        actions=[vars(action) for action in exchange.actions],
    )
