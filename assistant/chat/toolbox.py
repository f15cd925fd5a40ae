"""Runs the model's calls, with the tools of one profile and no others."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from django.contrib.auth.models import User

from assistant.chat import retrieval
from assistant.chat.errors import Deactivated
from assistant.chat.events import Approval, Step
from assistant.chat.profiles import Profile
from assistant.chat.progress import Finished, Progress
from assistant.chat.question import Question
from assistant.database import visit
from assistant.llm import Call, Declaration
from assistant.tools import ToolContext, runner

logger = logging.getLogger(__name__)

CALLS_AT_ONCE = 16
RESULT_CHARACTERS = 200_000  # of all the reads for one question, which each model call sends again


@dataclass(frozen=True)
class Toolbox:
    question: Question
    profile: Profile
    progress: Progress

    @property
    def declarations(self) -> list[Declaration]:
        return [
            retrieval.DECLARATION,
            *(tool.declaration for tool in self.profile.offer.tools.values()),
        ]

    async def run(self, calls: Sequence[Call]) -> AsyncIterator[Step]:
        """Run every read at once, then stop at the first sensitive call that can be confirmed."""

        async def read(i: int, rank: int) -> Step:
            try:
                return self._keep(i, calls[i], await self._read(calls[i], rank))
            except asyncio.CancelledError:  # the client left, and the call is still recorded
                self._keep(i, calls[i], Finished.failure(calls[i], "Stopped."))
                raise

        if user := self.question.asker.user:
            await visit(require_active, user)
        tools = self.profile.offer.tools
        waiting = [i for i, result in enumerate(self.progress.results) if result is None]
        sensitive = [
            i for i in waiting if calls[i].name in tools and tools[calls[i].name].sensitive
        ]
        reads = [i for i in waiting if i not in sensitive]
        for step in await asyncio.gather(*map(read, reads, count())):
            yield step
        for i in sensitive:
            call = calls[i]
            card = await runner.summarise(tools[call.name], call.args, self._context)
            if card.ok:
                id = str(uuid.uuid4())
                self.progress.approval = Approval(id, call.name, call.args, card.result)
                return
            refused = Finished.failure(call, card.error, card.ms)
            yield self._keep(i, call, replace(refused, sensitive=True, outage=card.outage))

    @property
    def _context(self) -> ToolContext:
        assert self.question.asker.user, "Only staff have tools."
        return ToolContext(self.question.asker.user, self.question.lang, groups=self.profile.groups)

    def _keep(self, place: int, call: Call, finished: Finished) -> Step:
        if finished.step.ok and len(str([self.progress.steps, finished.step])) > RESULT_CHARACTERS:
            too_much = "Too much data for one question. Ask for less."
            finished = Finished.failure(call, too_much, finished.ms)
        self.progress.results[place] = finished
        self.progress.leg.finished.append(finished)
        return finished.step

    async def _read(self, call: Call, rank: int) -> Finished:
        if rank >= CALLS_AT_ONCE:
            return Finished.failure(call, f"Make at most {CALLS_AT_ONCE} calls at once.")
        if call.name == retrieval.SEARCH:
            return await self._search(call)
        if call.name not in self.profile.offer.tools:
            return Finished.failure(call, "There is no such tool.")
        outcome = await runner.run(self.profile.offer.tools[call.name], call.args, self._context)
        if not outcome.ok:
            return replace(Finished.failure(call, outcome.error, outcome.ms), outage=outcome.outage)
        return Finished.success(call, outcome.result, outcome.ms)

    async def _search(self, call: Call) -> Finished:
        query = call.args.get("query")
        if not isinstance(query, str) or not query.strip() or len(query) > retrieval.MAX_QUERY:
            return Finished.failure(call, f"Give a query of 1 to {retrieval.MAX_QUERY} characters.")
        if not retrieval.can_search_again(self.question, self.progress):
            return Finished.failure(call, "No more passages can be given. Answer from those.")
        started = time.monotonic()
        try:
            async with asyncio.timeout(retrieval.TIMEOUT):
                step = await retrieval.search_again(
                    query, self.question, self.profile.access, self.progress
                )
        except Exception:
            logger.exception("The search that the model asked for failed.")
            return replace(Finished.failure(call, "The search failed."), outage=True)
        return Finished(step, ms=round(1000 * (time.monotonic() - started)))


def require_active(user: User) -> None:
    if not User.objects.filter(pk=user.pk, is_active=True).exists():
        raise Deactivated
