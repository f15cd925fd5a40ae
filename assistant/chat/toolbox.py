"""Answers the model's calls, with the tools of one profile and no others."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from rest_framework.exceptions import NotAuthenticated

from assistant.chat import retrieval
from assistant.database import visit
from assistant.chat.events import Approval, Step
from assistant.chat.progress import Exchange, Result
from assistant.gemini import Call
from assistant.chat.profiles import Profile
from assistant.tools import ToolContext, runner

logger = logging.getLogger(__name__)

CALLS_AT_ONCE = 16
RESULT_CHARACTERS = 200_000  # of all the reads for one question, which each model call sends again


class Toolbox:
    def __init__(self, profile: Profile, user: User | None, lang: str) -> None:
        self.profile = profile
        self.context = ToolContext(user, lang) if user else None
        self.ran: list[Result] = []  # for the audit list

    @property
    def declarations(self) -> list[dict[str, Any]]:
        return [retrieval.DECLARATION, *(tool.declaration for tool in self.profile.tools.values())]

    async def answer(self, calls: Sequence[Call], exchange: Exchange) -> AsyncIterator[Step]:
        """Run every read at once, then stop at the first sensitive call that can be confirmed."""

        async def read(i: int, rank: int) -> Step:
            try:
                return self._keep(await self._read(calls[i], exchange, rank), exchange, i)
            except asyncio.CancelledError:  # the client left, and the call is still recorded
                self._keep(Result.failure(calls[i], "Stopped."), exchange, i)
                raise

        if self.context and not await visit(_is_active, self.context.user):
            raise NotAuthenticated
        unanswered = [i for i, result in enumerate(exchange.results) if result is None]
        sensitive = [i for i in unanswered if self.is_sensitive(calls[i].name)]
        reads = [i for i in unanswered if i not in sensitive]
        for step in await asyncio.gather(*map(read, reads, count())):
            yield step
        for i in sensitive:
            call = calls[i]
            assert self.context
            card = await runner.summarise(self.profile.tools[call.name], call.args, self.context)
            if card.ok:
                exchange.approval = Approval(str(uuid.uuid4()), call.name, call.args, card.result)
                return
            yield self._keep(Result.failure(call, card.error, card.ms), exchange, i)

    def is_sensitive(self, name: str) -> bool:
        return name in self.profile.tools and self.profile.tools[name].sensitive

    def _keep(self, result: Result, exchange: Exchange, place: int) -> Step:
        if result.step.ok and len(str([exchange.steps, result.step])) > RESULT_CHARACTERS:
            call = Call(result.step.tool, result.step.args)
            result = Result.failure(
                call, "Too much data for one question. Ask for less.", result.ms
            )
        exchange.results[place] = result
        self.ran.append(result)
        return result.step

    async def _read(self, call: Call, exchange: Exchange, rank: int) -> Result:
        if rank >= CALLS_AT_ONCE:
            return Result.failure(call, f"Make at most {CALLS_AT_ONCE} calls at once.")
        if call.name == retrieval.TOOL:
            return await self._search(call, exchange)
        if call.name not in self.profile.tools or not self.context:
            return Result.failure(call, "There is no such tool.")
        outcome = await runner.run(self.profile.tools[call.name], call.args, self.context)
        if not outcome.ok:
            return Result.failure(call, outcome.error, outcome.ms)
        return Result.success(call, outcome.result, outcome.ms)

    async def _search(self, call: Call, exchange: Exchange) -> Result:
        query = call.args.get("query")
        if not isinstance(query, str) or not query.strip() or len(query) > retrieval.MAX_QUERY:
            return Result.failure(call, f"Give a query of 1 to {retrieval.MAX_QUERY} characters.")
        started = time.monotonic()
        try:
            async with asyncio.timeout(retrieval.TIMEOUT):
                results = await retrieval.find(query, self.profile.audience)
        except Exception:
            logger.exception("The search that the model asked for failed.")
            return Result.failure(call, "The search failed.")
        step = retrieval.supply(query, results, exchange)
        return Result(step, ms=round(1000 * (time.monotonic() - started)))


def _is_active(user: User) -> bool:
    return User.objects.filter(pk=user.pk, is_active=True).exists()
