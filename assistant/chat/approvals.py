"""Answers to a confirmation card. A sensitive call runs at most once, and its record says so.

The call's row leaves `pending` in the same transaction as the tool's effects, and only if it is
still pending then. Whatever races, times out or dies, both commit or neither does. An MCP call has
no transaction: its row becomes `unknown` before it is sent, and is corrected if its end is seen.
"""

import asyncio
from contextlib import suppress
from copy import deepcopy
from datetime import timedelta
from uuid import UUID

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from assistant.chat import background, replies, turns
from assistant.chat.errors import Deactivated, NotFound, NotPending, TooBusy
from assistant.chat.events import Action, Step
from assistant.chat.profiles import Profile
from assistant.chat.progress import Finished, Progress
from assistant.chat.question import Question
from assistant.chat.toolbox import require_active
from assistant.database import visit
from assistant.llm import Call
from assistant.models import Status, ToolCall, Turn
from assistant.tools import ToolContext, ToolError, runner
from assistant.tools.definition import Tool
from assistant.tools.mcp.remote import RemoteTool

Outcome = ToolCall.Outcome

KEY_LIFE = timedelta(days=7)  # after which the same call is taken for a new wish
DECLINED = "The user declined. Nothing was done. Do not ask again."
UNKNOWN = (
    "Its outcome is unknown: it may have been done. Do not say that it failed, and do not call it "
    "again by yourself. Tell the user to check before they ask again."
)


async def decide(question: Question, profile: Profile) -> tuple[Progress, Step]:
    """Run or decline the call, and give back its answer's progress, ready to go on."""
    # Once the user has clicked, closing the tab changes nothing.
    return await asyncio.shield(_decide(question, profile))


def decline_pending(conversation: UUID) -> None:
    """A new message declines whatever still waits, unless it is being carried out right now."""
    _abandon(ToolCall.objects.filter(turn__conversation=conversation))


def expire() -> None:
    _abandon(ToolCall.objects.filter(expires_at__lte=timezone.now()))


async def _decide(question: Question, profile: Profile) -> tuple[Progress, Step]:
    user, decision = question.asker.user, question.approval
    assert user and decision
    card = await visit(_waiting, decision.id, question.conversation)
    if not decision.approve:
        await visit(card.drop, Outcome.DECLINED, DECLINED)
    elif card.call.name in profile.offer.undecided:
        raise TooBusy
    elif (tool := profile.offer.tools.get(card.call.name)) and card.is_for(tool):
        card.key = await visit(_idempotency_key, card.record, tool)
        context = ToolContext(user, question.lang, str(card.key), profile.groups)
        timeout = tool.row.server.timeout if isinstance(tool, RemoteTool) else tool.timeout
        card.longest = timedelta(seconds=timeout)
        if question.background and isinstance(tool, RemoteTool):
            card.lease = card.longest + background.LEASE
        ran = await runner.run(tool, card.call.args, context, card)
        if ran.status == "busy":
            raise TooBusy
        if not ran.ok:
            await visit(card.close, Outcome(ran.status), ran.error, ran.ms)
    else:
        await visit(card.drop, Outcome.FAILED, "This tool is not available.")
    return card.progress, card.step


class Card:
    """A call that waits, and the `runner.Ledger` of its run."""

    step: Step  # once it has ended
    longest: timedelta  # that its run may take
    lease: timedelta | None = None  # for which other tabs wait, rather than show it as unknown

    def __init__(self, record: ToolCall, turn_status: Status) -> None:
        self.record, self.turn_status, self.key = record, turn_status, record.pk
        self.call = Call(record.tool, record.args)
        turn = record.turn
        self.progress = Progress.load(turn.paused) if turn else Progress(results=[None])
        self.pending = ToolCall.objects.filter(pk=record.pk, outcome=Outcome.PENDING)

    def is_for(self, tool: Tool | RemoteTool) -> bool:
        """Not if the tool has been off since the card was shown: it may do something else now."""
        if isinstance(tool, RemoteTool):
            return bool(tool.since and tool.since <= self.record.created_at)
        return tool.sensitive

    def attempt(self) -> None:
        if self.record.user is None:
            raise Deactivated
        require_active(self.record.user)
        self.pending.update(idempotency_key=self.key, running_until=timezone.now() + self.longest)

    def lock(self) -> None:
        """Turn racers away at once, so that a tool that calls another service runs once too."""
        # Not a row lock: a tool that hangs must not keep its call from being closed.
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [self.record.pk.int % 2**63])
            (free,) = cursor.fetchone()
        if not free or not self.pending.exists():
            raise NotPending

    def claim(self) -> None:
        before = deepcopy(self.progress)
        with transaction.atomic():
            self.lock()
            self.attempt()
            self.close(Outcome.UNKNOWN, "It was interrupted.")
            self.pending = ToolCall.objects.filter(pk=self.record.pk, outcome=Outcome.UNKNOWN)
            self.pending.update(running_until=timezone.now() + self.longest)
            if self.lease:
                turn = Turn.objects.filter(pk=self.record.turn_id or 0)
                turn.update(kept_until=timezone.now() + self.lease, stop_asked=False)
        self.progress = before

    @transaction.atomic(savepoint=False)
    def settle(self, outcome: runner.Run) -> None:
        self._write(Outcome.OK, Finished.success(self.call, outcome.result, outcome.ms))

    @transaction.atomic
    def drop(self, outcome: ToolCall.Outcome, reason: str = "") -> None:
        """End it without running it. If a run was cut short earlier, that one may have acted."""
        self.lock()
        if self.pending.exclude(idempotency_key=None).exists():
            outcome, reason = Outcome.UNKNOWN, "It was interrupted."
        self.close(outcome, reason)

    @transaction.atomic
    def close(self, outcome: ToolCall.Outcome, reason: str, ms: int = 0) -> None:
        told = None if outcome == Outcome.FAILED else {"outcome": outcome.value}
        step = Step(self.call.name, self.call.args, ok=False, result=told)
        reason = f"{reason} {UNKNOWN}" if outcome == Outcome.UNKNOWN else reason
        self._write(outcome, Finished(step, reason, ms))

    def _write(self, outcome: ToolCall.Outcome, finished: Finished) -> None:
        if not self.pending.update(outcome=outcome, duration_ms=finished.ms, running_until=None):
            raise NotPending
        progress, self.step = self.progress, finished.step
        progress.results[progress.results.index(None)] = finished
        progress.actions.append(Action(self.record.summary, outcome.value))
        progress.approval, progress.status = None, self.turn_status
        for turn in Turn.objects.select_for_update(no_key=True).filter(pk=self.record.turn_id or 0):
            words = replies.Written(turn.reply, turn.html, turns.as_answer(turn).sources)
            # Without words of the model's, the reply only asked for a confirmation.
            spoke = any(message.provider and message.text for message in progress.messages)
            turns.fill(turn, progress, words if spoke else replies.Written("", "", []))
            turn.save(update_fields=turns.ANSWER_FIELDS)


def _waiting(approval: UUID, conversation: UUID | None) -> Card:
    calls = ToolCall.objects.filter(pk=approval, turn__conversation=conversation)
    record = calls.filter(expires_at__isnull=False).select_related("turn", "user").first()
    if record is None:
        raise NotFound
    if record.outcome != Outcome.PENDING or record.expired:
        _abandon(calls)
        raise NotPending
    return Card(record, Status.STOPPED)  # until the rest of its answer is saved


def _abandon(calls: QuerySet[ToolCall]) -> None:
    for record in calls.filter(outcome=Outcome.PENDING).select_related("turn"):
        with suppress(NotPending):  # someone else is answering it
            Card(record, Status.ANSWERED).drop(
                Outcome.EXPIRED if record.expired else Outcome.DECLINED
            )


def _idempotency_key(record: ToolCall, tool: Tool | RemoteTool) -> UUID:
    """Reuse the key of an identical call whose outcome is unknown, so that a service acts once."""
    tried = ToolCall.objects.filter(user=record.user, tool=tool.name).exclude(idempotency_key=None)
    done = tried.filter(outcome=Outcome.OK).values("idempotency_key")
    unseen = tried.filter(
        created_at__gt=timezone.now() - KEY_LIFE, outcome__in=[Outcome.UNKNOWN, Outcome.PENDING]
    )
    for key, args in unseen.exclude(idempotency_key__in=done).values_list(
        "idempotency_key", "args"
    ):
        with suppress(ToolError):
            if key and tool.validate(args) == tool.validate(record.args):
                return key
    return record.pk
