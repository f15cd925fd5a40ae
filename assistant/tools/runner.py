"""Runs one tool call: checked arguments, a fair share, a timeout and, in Python, row security."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from inspect import isawaitable
from time import monotonic
from typing import Any, Literal, Protocol

import httpx
from asgiref.sync import async_to_sync
from django.conf import settings
from django.db import transaction
from django.utils import translation

from assistant.database import visit
from assistant.tools import jobs, security
from assistant.tools.definition import Tool, ToolContext, ToolError, detached
from assistant.tools.jobs import Job, TimedOut
from assistant.tools.mcp.errors import Unreachable, Unseen
from assistant.tools.mcp.remote import RemoteTool
from assistant.tools.results import MAX_CHARACTERS, TooLarge, clean, jsonable
from assistant.tools.shares import Busy, Places
from prompts import languages

logger = logging.getLogger(__name__)

CONNECTIONS = Places(settings.PARLOIR_DATABASE_POOL // 2)
REMOTE_CALLS, REMOTE_SHARE = Places(512), 64
TOO_LARGE = f"Over {MAX_CHARACTERS} characters of data."


@dataclass(frozen=True)
class Run:
    """A "busy" call found no free place. An "unknown" one may have acted outside the database."""

    status: Literal["ok", "failed", "busy", "unknown"]
    result: Any = None
    error: str = ""
    ms: int = 0
    outage: bool = False  # it failed for want of time, a place or its server

    @property
    def ok(self) -> bool:
        return self.status == "ok"


class Ledger(Protocol):
    """Records a sensitive call, with full rights. What it raises undoes it, and propagates."""

    def attempt(self) -> None:
        """The call is about to start. This commits by itself, so it outlives a crash."""

    def lock(self) -> None:
        """In the tool's transaction, before the tool."""

    def claim(self) -> None:
        """In place of those two, for a call with no transaction: no one else may now make it."""

    def settle(self, outcome: Run) -> None:
        """Once the tool has succeeded, and in its transaction if it has one."""


async def run(
    tool: Tool | RemoteTool, args: object, ctx: ToolContext, ledger: Ledger | None = None
) -> Run:
    """Call the tool. Its faults come back as a Run, and leave nothing committed."""
    if isinstance(tool, RemoteTool):
        return await _run_remote(tool, args, ctx, ledger)
    return await _Call(tool, tool.function, ctx, tool.sensitive, ledger).make(args)


async def summarise(tool: Tool | RemoteTool, args: object, ctx: ToolContext) -> Run:
    """Write the card that asks the user to confirm a sensitive call."""
    if isinstance(tool, RemoteTool):
        try:
            with translation.override(languages.locale(ctx.lang)):
                return Run("ok", tool.card(tool.validate(args)))
        except Exception as error:
            return _failure(tool.name, error, monotonic(), write=False)

    def card(ctx: ToolContext, /, **values: Any) -> str:
        if callable(tool.confirm):
            return str(_invoke(tool.confirm, ctx, values))
        return translation.gettext(str(tool.confirm)).format(**values)

    return await _Call(tool, card, ctx).make(args)


@dataclass
class _Call:
    tool: Tool
    function: Callable[..., Any]
    ctx: ToolContext
    write: bool = False
    ledger: Ledger | None = None

    async def make(self, args: object) -> Run:
        self.began, tool = monotonic(), self.tool
        try:
            self.values = tool.validate(args)
        except Exception as error:
            return self._failure(error)
        job = Job(tool.name, self.ctx.user.pk, self._work, timeout=tool.timeout, places=CONNECTIONS)
        try:
            return await job.submit()
        except (Busy, TimedOut) as error:
            logger.warning("%s: %s", tool.name, error)
            return self._failure(error)

    def _work(self, job: Job) -> Run:
        translation.activate(languages.locale(self.ctx.lang))
        user, timeout = self.ctx.user, self.tool.timeout
        if not self.write:
            return self._attempt(job, security.reading(user, timeout, job.connect))
        job.connect()
        if self.ledger:
            self.ledger.attempt()
        with transaction.atomic():
            if self.ledger:
                self.ledger.lock()
            outcome = self._attempt(job, security.writing(user, timeout))
            if not outcome.ok:
                transaction.set_rollback(True)
            elif self.ledger:
                self.ledger.settle(outcome)
        return outcome

    def _attempt(self, job: Job, restricted: Any) -> Run:
        ctx = replace(self.ctx, user=detached(self.ctx.user))
        try:
            with restricted:
                result = jsonable(_invoke(self.function, ctx, self.values))
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            job.finish()  # a late failure is the timeout's doing
            return self._failure(error)
        job.finish()
        return Run("ok", result, ms=_since(self.began))

    def _failure(self, error: BaseException) -> Run:
        return _failure(self.tool.name, error, self.began, write=self.write)


async def _run_remote(
    tool: RemoteTool, args: object, ctx: ToolContext, ledger: Ledger | None
) -> Run:
    """It takes no thread and holds no connection, so its places are apart from Python tools'."""
    began = monotonic()
    try:
        values = tool.validate(args)
    except Exception as error:
        return _failure(tool.name, error, began, write=False)
    shares = {
        f"name:{tool.name}": REMOTE_SHARE,
        f"user:{ctx.user.pk}": REMOTE_SHARE,
        f"server:{tool.row.server_id}": 2 * REMOTE_SHARE,
    }
    try:
        async with REMOTE_CALLS.held(shares, jobs.MAX_WAIT):
            if ledger:
                await visit(ledger.claim)
            outcome = await _attempt_remote(tool, values, ctx, began)
    except Busy as error:
        return _failure(tool.name, error, began, write=False)
    if ledger and outcome.ok:
        await visit(ledger.settle, outcome)
    return outcome


async def _attempt_remote(
    tool: RemoteTool, values: dict[str, Any], ctx: ToolContext, began: float
) -> Run:
    result = None
    try:
        result = await tool.call(values, ctx)
        return Run("ok", jsonable(result), ms=_since(began))
    except Exception as error:
        if result and tool.sensitive:  # it was done, and only its result is lost
            return Run("ok", {"left_out": [TOO_LARGE]}, ms=_since(began))
        return _failure(tool.name, error, began, write=tool.sensitive)


def _failure(name: str, error: BaseException, began: float, *, write: bool) -> Run:
    if isinstance(error, ToolError | Busy | TimedOut | Unseen):
        message = clean(str(error))[:2000] or "The tool refused."
    elif isinstance(error, TooLarge):
        message = f"{TOO_LARGE} Ask for less."
    else:
        logger.error("The tool %s failed", name, exc_info=error)
        message = "The tool failed."
    unknown = write and (isinstance(error, Unseen) or _may_have_acted(error))
    status: Any = "busy" if isinstance(error, Busy) else "unknown" if unknown else "failed"
    outage = isinstance(error, Busy | TimedOut | Unseen | Unreachable)
    return Run(status, error=message, ms=_since(began), outage=outage)


def _since(began: float) -> int:
    return round((monotonic() - began) * 1000)


def _may_have_acted(error: BaseException | None) -> bool:
    """Whether the tool's end was not seen, or the tool lost touch with another service."""
    causes: list[BaseException] = []
    while error is not None and error not in causes:
        causes.append(error)
        error = error.__cause__ or error.__context__
    unsent = ToolError | ConnectionRefusedError | httpx.ConnectError
    unseen = TimedOut | TooLarge | TimeoutError | ConnectionError | httpx.TransportError
    return any(isinstance(each, unseen) for each in causes) and not any(
        isinstance(each, unsent) for each in causes
    )


def _invoke(function: Callable[..., Any], ctx: ToolContext, values: dict[str, Any]) -> Any:
    result = function(ctx, **values)
    return async_to_sync(_awaited)(result) if isawaitable(result) else result


async def _awaited(result: Any) -> Any:
    return await result
