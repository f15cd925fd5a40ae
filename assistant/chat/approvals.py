"""Answers to a confirmation card. A sensitive call runs at most once, and its record says so.

The call's row leaves `pending` in the same transaction as the tool's effects, and only if it is
still pending then. Whatever races, times out or dies, both commit or neither does.
"""

import asyncio
from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from rest_framework.exceptions import APIException, NotAuthenticated, NotFound

from assistant.chat import retrieval
from assistant.database import visit
from assistant.chat.events import Action, Step
from assistant.chat.progress import Exchange, Result
from assistant.gemini import Call
from assistant.models import Status, ToolCall, Turn
from assistant.chat.profiles import Profile
from assistant.chat.question import Question
from assistant.tools import ToolContext, ToolError, runner
from assistant.tools.definition import Tool

Outcome = ToolCall.Outcome

DECLINED = "The user declined. Nothing was done. Do not ask again."
UNKNOWN = (
    "Its outcome is unknown: it may have been done. Do not say that it failed, and do not call it "
    "again by yourself. Tell the user to check before they ask again."
)


class NotPending(APIException):
    status_code = 409
    default_detail = _("This action is no longer waiting for confirmation.")


class TooBusy(APIException):
    status_code = 503
    default_detail = _("The server is too busy for this action. Nothing was done: confirm again.")
    wait = 2


async def decide(question: Question, profile: Profile) -> tuple[Turn, Exchange, Step]:
    """Run or decline the call, and give back its turn, ready to go on."""
    # Once the user has clicked, closing the tab changes nothing.
    return await asyncio.shield(_decide(question, profile))


async def _decide(question: Question, profile: Profile) -> tuple[Turn, Exchange, Step]:
    user, decision = question.asker.user, question.approval
    assert user and decision
    card = await visit(_waiting, decision.id, question.conversation)
    place = card.exchange.results.index(None)
    if not decision.approve:
        await visit(card.drop, Outcome.DECLINED, DECLINED)
    elif tool := profile.tools.get(card.call.name):
        card.key = await visit(_idempotency_key, card.record, tool)
        context = ToolContext(user, question.lang, str(card.key))
        ran = await runner.run(tool, card.call.args, context, card)
        if ran.status == "busy":
            raise TooBusy
        if not ran.ok:
            await visit(card.close, Outcome(ran.status), ran.error, ran.ms)
    else:
        await visit(card.drop, Outcome.FAILED, "This tool is not available.")
    result = card.exchange.results[place]
    assert result and card.record.turn
    return card.record.turn, card.exchange, result.step


class Card:
    """A call that waits, and the ledger of its run."""

    def __init__(self, record: ToolCall) -> None:
        self.record, self.key = record, record.pk
        self.call = Call(record.tool, record.args, None)
        turn = record.turn
        self.exchange = Exchange.load(turn.paused) if turn else Exchange(results=[None])
        self.row = ToolCall.objects.filter(pk=record.pk, outcome=Outcome.PENDING)

    def attempt(self) -> None:
        if not User.objects.filter(pk=self.record.user_id or 0, is_active=True).exists():
            raise NotAuthenticated
        self.row.update(idempotency_key=self.key)

    def claim(self) -> None:
        """Turn racers away at once, so that a tool that calls another service runs once too."""
        # Not a row lock: a tool that hangs must not keep its call from being settled.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [self.record.pk.int % 2**63])
            (free,) = cursor.fetchone()
        if not free or not self.row.exists():
            raise NotPending

    def settle(self, outcome: runner.Outcome) -> None:
        self._write(Outcome.OK, Result.success(self.call, outcome.result, outcome.ms))

    @transaction.atomic
    def drop(self, outcome: ToolCall.Outcome, reason: str = "") -> None:
        """End it without running it. If a run was cut short earlier, that one may have acted."""
        self.claim()
        attempted = self.row.exclude(idempotency_key=None).exists()
        self.close(*((Outcome.UNKNOWN, "It was interrupted.") if attempted else (outcome, reason)))

    @transaction.atomic
    def close(self, outcome: ToolCall.Outcome, reason: str, ms: int = 0) -> None:
        told = None if outcome == Outcome.FAILED else {"outcome": outcome.value}
        step = Step(self.call.name, self.call.args, ok=False, result=told)
        reason = f"{reason} {UNKNOWN}" if outcome == Outcome.UNKNOWN else reason
        self._write(outcome, Result(step, reason, ms))

    def _write(self, outcome: ToolCall.Outcome, result: Result) -> None:
        if not self.row.update(outcome=outcome, duration_ms=result.ms):
            raise NotPending
        exchange = self.exchange
        exchange.results[exchange.results.index(None)] = result
        exchange.actions.append(Action(self.record.summary, outcome.value))
        exchange.approval, exchange.status = None, Status.STOPPED
        Turn.objects.filter(calls=self.record).update(
            status=Status.ANSWERED,
            paused="",
            reply="",
            html="",
            sources=[],
            steps=retrieval.to_store(exchange.steps, cited=()),
            actions=[vars(action) for action in exchange.actions],
        )


def decline_pending(conversation: UUID) -> None:
    """A new message declines whatever still waits, unless it is being carried out right now."""
    pending = ToolCall.objects.filter(turn__conversation=conversation, outcome=Outcome.PENDING)
    for record in pending.select_related("turn"):
        _abandon(record)


def expire() -> None:
    late = ToolCall.objects.filter(outcome=Outcome.PENDING, expires_at__lte=timezone.now())
    for record in late.select_related("turn"):
        _abandon(record)


def _waiting(approval: UUID, conversation: UUID | None) -> Card:
    calls = ToolCall.objects.filter(turn__conversation=conversation).select_related("turn")
    record = calls.filter(pk=approval, expires_at__isnull=False).first()
    if record is None:
        raise NotFound()
    if record.outcome == Outcome.PENDING and record.expired:
        _abandon(record)
    if record.outcome != Outcome.PENDING or record.expired:
        raise NotPending()
    return Card(record)


def _abandon(record: ToolCall) -> None:
    with suppress(NotPending):  # someone else is answering it
        Card(record).drop(Outcome.EXPIRED if record.expired else Outcome.DECLINED)


def _idempotency_key(record: ToolCall, tool: Tool) -> UUID:
    """That of the same call, if its end was never seen, so that the other service acts once."""
    keyed = ToolCall.objects.filter(user=record.user_id, tool=record.tool, sensitive=True).exclude(
        idempotency_key=None
    )
    done = keyed.filter(outcome=Outcome.OK).values("idempotency_key")
    unseen = keyed.filter(outcome__in=[Outcome.UNKNOWN, Outcome.PENDING])
    for earlier in unseen.exclude(idempotency_key__in=done):
        with suppress(ToolError):
            if earlier.idempotency_key and tool.validate(earlier.args) == tool.validate(
                record.args
            ):
                return earlier.idempotency_key
    return record.pk
