"""Works out one answer, storing nothing: search first, then the loop, or a way to do without."""

import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator

from django.conf import settings

from assistant.chat import history, loop, replies, retrieval
from assistant.chat.events import Delta, Event, Reset, Step, Transcript
from assistant.chat.progress import Exchange
from assistant.gemini import GeminiError, Meter, Misconfigured, Rejected, Reply, audio_part
from assistant.models import Status, Turn
from assistant.chat.question import Question
from assistant.situation import Situation
from assistant.chat.toolbox import Toolbox
from assistant.chat import listening
from assistant.llm.transcript import INSTRUCTION
from prompts.assembly import assemble

logger = logging.getLogger(__name__)


class Answering:
    def __init__(self, question: Question, situation: Situation, exchange: Exchange) -> None:
        self.question, self.situation, self.exchange = question, situation, exchange
        profile = situation.profile
        self.system = assemble(
            situation.layers, question.lang, guardrail=profile.guardrail, user=profile.identity
        )
        self.toolbox = Toolbox(profile, question.asker.user, question.lang)
        self.meter = Meter()
        self.shown: list[str] = []
        self.transcript: str | None = None
        self.written: replies.Written | None = None
        self.settled = False  # whether the search was as good as it will get
        self.first_word_at: float | None = None

    async def events(self) -> AsyncIterator[Event]:
        question, exchange = self.question, self.exchange
        without_model = settings.PARLOIR_MODE == "search" or self.situation.capped
        if question.message:
            yield await self._search_first(embed=not self.situation.capped)
        elif question.audio:
            exchange.spoken = True
            clip = audio_part(question.audio.mime, question.audio.data)
            exchange.contents = history.contents(
                self.situation.history, {"text": INSTRUCTION}, clip
            )
        if without_model:
            exchange.status = Status.CAPPED if self.situation.capped else Status.QUOTED
            return

        preamble = False  # words that came with tool calls stay only until others follow
        try:
            async for event in self._spoken() if exchange.spoken else self._run():
                match event:
                    case Delta():
                        if preamble:
                            preamble, self.shown = False, []
                            yield Reset()
                        self.first_word_at = self.first_word_at or time.monotonic()
                        self.shown.append(event.text)
                    case Reset():
                        preamble, self.shown = False, []
                    case Transcript():
                        self.transcript = event.text
                    case Reply():
                        preamble = bool(self.shown)
                        continue
                yield event
        except GeminiError as error:
            # A wrong setting is never passed off as "busy", unless that would hide a booking.
            if isinstance(error, Misconfigured) and not exchange.actions:
                raise
            logger.warning("Answering without Gemini: %s", error)
            exchange.status = Status.REJECTED if isinstance(error, Rejected) else Status.UNAVAILABLE
        if self.transcript == "":
            exchange.status = Status.SILENT

    def _run(self) -> AsyncGenerator[Delta | Reset | Reply | Step]:
        return loop.run(self.exchange, self.system, self.toolbox, self.meter)

    async def _spoken(self) -> AsyncIterator[Delta | Reset | Reply | Step | Transcript]:
        exchange = self.exchange
        async for event in listening.heard(self._run(), resumed=not self.question.audio):
            yield event
        # A model may write the question down and stop there. Ask it again, in writing.
        wordless = exchange.status == Status.ANSWERED and not self.shown
        may_retry = exchange.model_calls == 1 and self.situation.profile.model_calls > 1
        if self.transcript and wordless and may_retry:
            exchange.status = Status.STOPPED
            listening.forget_audio(exchange.contents, self.transcript)
            async for event in listening.heard(self._run(), resumed=True):
                yield event

    async def _search_first(self, *, embed: bool) -> Step:
        """Spare the model call that would only decide to search."""
        message, past = self.question.message, self.situation.history
        audience = self.situation.profile.audience
        results = await retrieval.find(message, audience, history.context(past), embed=embed)
        step = retrieval.supply(message, results, self.exchange)
        self.settled = results.settled
        self.exchange.earlier_steps.append(step)
        self.exchange.contents = history.contents(
            past, {"text": retrieval.as_data(step)}, {"text": message}
        )
        return step

    def fill(self, turn: Turn) -> None:
        """Write the answer, as far as it has got, on its turn."""
        exchange = self.exchange
        written = self.written or replies.write(exchange, "".join(self.shown))
        self.written = written
        turn.question = self.transcript or turn.question
        turn.status, turn.reply, turn.html = exchange.status, written.reply, written.html
        turn.steps = retrieval.to_store(exchange.steps, {each.n for each in written.sources})
        turn.sources = [vars(source) for source in written.sources]
        turn.actions = [vars(action) for action in exchange.actions]
        turn.prompt_version = self.situation.layers.version
        if exchange.approval:
            # The transcript stands in for the recording, which is never stored.
            listening.forget_audio(exchange.contents, turn.question)
        turn.paused = exchange.dump() if exchange.approval else ""
