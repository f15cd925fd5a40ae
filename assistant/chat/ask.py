"""A question's one path, whatever door it came through: load, answer, save."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress

from django.utils import translation
from rest_framework.exceptions import NotAuthenticated, NotFound

from assistant.chat import approvals, links, markdown, profiles, repeats, replies, turns
from assistant.conversations import threads
from assistant import signals, situation
from assistant.chat.answer import Answering
from assistant.database import visit
from assistant.chat.events import Answer, Delta, Event, Reset, Start, Step
from assistant.chat.progress import Exchange
from assistant.models import Turn
from assistant.chat.question import Question
from assistant.voice import narration
from prompts import languages


def ask(question: Question) -> AsyncIterator[Event]:
    """The events of one answer, from `Start` to the `Answer`."""
    events = _ask(question)
    return _filtered(
        narration.with_sentences(events) if question.audio or question.speak else events
    )


async def _filtered(events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    stream, urls = links.Stream(), set[str]()
    async for event in events:
        match event:
            case Delta():
                if text := stream.feed(event.text, urls):
                    yield Delta(text)
                continue
            case Step():
                urls.update(markdown.urls_in(event.result))
            case Reset():
                stream = links.Stream()
            case Answer() if text := stream.end(urls):
                yield Delta(text)
        yield event


async def _ask(question: Question) -> AsyncIterator[Event]:
    started = time.monotonic()
    translation.activate(languages.locale(question.lang))
    user = question.asker.user
    profile = await profiles.staff(user) if user else profiles.visitor()
    known = await visit(situation.load, question, profile)
    decided: Step | None = None
    if question.approval:
        turn, exchange, decided = await approvals.decide(question, known.profile)
    else:
        turn, exchange = _new_turn(question), Exchange()
    answering = Answering(question, known, exchange)

    try:
        yield Start(str(turn.conversation_id))
        if decided:
            yield decided
        for event in (remembered := repeats.replay(answering)):
            yield event
        if not remembered:
            async for event in answering.events():
                yield event
    except (asyncio.CancelledError, NotAuthenticated):
        with suppress(NotFound):  # the client left: keep what it saw, and what that cost
            await _save(turn, answering, started)
        raise
    await _save(turn, answering, started)
    if not remembered:
        repeats.remember(answering)

    # Our own words come last: by now, whatever they promise is stored.
    notice = answering.exchange.status in replies.NOTICES
    if notice and answering.shown:
        yield Reset()
    if notice or not answering.shown:
        yield Delta(turn.reply)
    yield threads.answer(turn, answering.exchange.approval)


def _new_turn(question: Question) -> Turn:
    conversation = question.conversation or uuid.uuid4()
    return Turn(
        conversation_id=conversation, question=question.message, spoken=bool(question.audio)
    )


async def _save(turn: Turn, answering: Answering, started: float) -> None:
    if answering.first_word_at:
        turn.first_word_ms = round(1000 * (answering.first_word_at - started))
    await asyncio.shield(visit(turns.save, turn, answering))
    signals.answered.send(Turn, turn=turn, meter=answering.meter)
