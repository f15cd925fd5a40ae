"""Run one tool call: checked arguments, its own transaction, row security and a timeout."""

import asyncio
import copy
import logging
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from inspect import isawaitable
from time import monotonic
from typing import Any

from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils import translation

from assistant.tools.definition import Tool, ToolContext, ToolError
from assistant.tools.results import MAX_CHARACTERS, TooLarge, clean, jsonable
from assistant.tools.security import restricted
from assistant.tools.workers import GivenUp, Job
from prompts import languages

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    ok: bool
    result: Any = None
    error: str = ""
    ms: int = 0


async def run(
    tool: Tool,
    args: object,
    ctx: ToolContext,
    *,
    before: Callable[[], None] | None = None,
    after: Callable[[Outcome], None] | None = None,
) -> Outcome:
    """Call the tool. Its faults come back as an Outcome, and leave nothing committed.

    `before` and `after` share its transaction, with full rights; `after` runs only on success.
    What they raise rolls everything back, and propagates.
    """
    return await _Call(tool, tool.function, ctx, tool.sensitive, before, after).make(args)


async def summarise(tool: Tool, args: object, ctx: ToolContext) -> Outcome:
    """Write the card that asks the user to confirm a sensitive call."""

    def card(ctx: ToolContext, /, **values: Any) -> str:
        if callable(tool.confirm):
            return str(_invoke(tool.confirm, ctx, values, tool.timeout))
        return translation.gettext(str(tool.confirm)).format(**values)

    return await _Call(tool, card, ctx).make(args)


@dataclass
class _Call:
    tool: Tool
    function: Callable[..., Any]
    ctx: ToolContext
    write: bool = False
    before: Callable[[], None] | None = None
    after: Callable[[Outcome], None] | None = None

    async def make(self, args: object) -> Outcome:
        self.began = monotonic()
        try:
            self.values = self.tool.validate(args)
        except Exception as error:
            return self._failure(error)
        try:
            return await Job(self.tool.name, self.tool.timeout, self._work).submit()
        except GivenUp as error:
            logger.warning("%s: %s", self.tool.name, error)
            return self._failure(error)

    def _work(self, job: Job) -> Outcome:
        translation.activate(languages.locale(self.ctx.lang))
        shared = self.write or self.before or self.after
        with transaction.atomic() if shared else nullcontext():
            if self.before:
                self.before()
            outcome = self._attempt(job)
            job.finish()
            if shared and not outcome.ok:
                transaction.set_rollback(True)
            elif self.after:
                self.after(outcome)
        return outcome

    def _attempt(self, job: Job) -> Outcome:
        # A copy, so that relations loaded with full rights, or by another call, are read afresh.
        user = copy.copy(self.ctx.user)
        user._state.fields_cache = {}
        try:
            with restricted(user, self.tool.timeout, write=self.write):
                job.start()
                ctx = replace(self.ctx, user=user)
                result = jsonable(_invoke(self.function, ctx, self.values, self.tool.timeout))
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            job.finish()  # a late failure is the timeout's doing
            return self._failure(error)
        return Outcome(True, result, ms=self._elapsed())

    def _failure(self, error: BaseException) -> Outcome:
        if isinstance(error, ToolError | GivenUp):
            message = clean(str(error))[:2000] or "The tool refused."
        elif isinstance(error, TooLarge):
            message = f"Over {MAX_CHARACTERS} characters of data. Ask for less."
        else:
            logger.error("The tool %s failed", self.tool.name, exc_info=error)
            message = "The tool failed."
        return Outcome(False, error=message, ms=self._elapsed())

    def _elapsed(self) -> int:
        return round((monotonic() - self.began) * 1000)


def _invoke(
    function: Callable[..., Any], ctx: ToolContext, values: dict[str, Any], timeout: float
) -> Any:
    result = function(ctx, **values)
    return async_to_sync(asyncio.wait_for)(result, timeout) if isawaitable(result) else result
