"""A question's one path, whatever door it came through: load, answer, save."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils import translation

from assistant.chat import (
    approvals,
    assistants,
    forwarding,
    history,
    offers,
    repeats,
    replies,
    retrieval,
    spend,
    turns,
)
from assistant.chat.answer import answer
from assistant.chat.assistants import Setup
from assistant.chat.attachments import keeping
from assistant.chat.errors import Closed, Deactivated, NotFound
from assistant.chat.events import Delta, Event, Reset, Start
from assistant.chat.profiles import profile_of
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.database import visit
from assistant.models import Conversation, Handoff, Status, Turn
from assistant.service import chat_model
from prompts import languages


@dataclass(frozen=True)
class Loaded:
    question: Question  # with its history
    turn: Turn
    setup: Setup
    capped: bool
    remembered: repeats.Remembered | None
    followed: bool  # by the team, while the assistant goes on answering


async def ask(question: Question, progress: Progress | None = None) -> AsyncGenerator[Event]:
    """The events of one answer, from `Start` to the `Answer`. Its turn is saved however it ends.

    A door that needs more than the events gives a new `progress`, to read as it goes.
    """
    started = time.monotonic()
    translation.activate(languages.locale(question.lang))
    loaded = await visit(_load, question)
    if isinstance(loaded, Conversation):
        async for event in forwarding.forward(question, loaded):
            yield event
        return
    question, turn, setup, capped = loaded.question, loaded.turn, loaded.setup, loaded.capped
    remembered = loaded.remembered
    user, turn.prompt_version = question.asker.user, setup.layers.version
    model = chat_model(setup.assistant.model).name
    profile, progress, decided = None, progress or Progress(), None
    if question.approval:  # a refusal here leaves the turn as it was
        profile = await profile_of(user, setup, capped=capped)
        progress, decided = await approvals.decide(question, profile)

    async def save() -> replies.Written:
        if progress.leg.first_word_at:
            turn.first_word_ms = round(1000 * (progress.leg.first_word_at - started))
        return await asyncio.shield(visit(_save, loaded, progress, model))

    try:
        yield Start(str(turn.conversation_id), turn.pk)
        if decided:
            yield decided
        if remembered:
            events = remembered.replay(progress)
        else:
            search = retrieval.begin(question, progress.leg.meter, embed=not capped)
            profile = profile or await profile_of(user, setup, capped=capped)
            events = answer(question, profile, progress, search)
        async for event in events:
            yield event
    except BaseException as error:  # the client has left, or the answer has failed
        if isinstance(error, Exception) and not isinstance(error, Deactivated):
            progress.status = Status.FAILED
        with suppress(NotFound):
            await save()
        raise
    repeats.remember(question, setup, turn.created_at, progress, await save())

    # Notices are sent after saving, so that a hand-off exists before it is announced.
    notice = progress.status in replies.NOTICES
    if notice and progress.leg.shown:
        yield Reset()
    if notice or not offers.unmarked("".join(progress.leg.shown)):
        yield Delta(turn.reply)
    yield turns.as_answer(turn, progress.approval)


def _load(question: Question) -> Loaded | Conversation:
    """One visit, which also stores the question. Only the conversation, if a person has it."""
    conversation = turns.conversation_of(question)
    state, forwarded = None, False
    if question.conversation and not question.approval:
        handoff = Handoff.objects.filter(conversation=conversation).order_by("pk")
        state, forwarded = handoff.values_list("state", "forwarding").first() or (None, False)
    if question.conversation:
        try:
            setup = assistants.of_conversation(question.asker, conversation, question.assistant)
        except Closed:
            if forwarded and not question.asker.site:  # the team needs no assistant
                return conversation
            raise
    else:
        setup = assistants.named(question.asker, question.assistant)
        conversation.assistant = setup.assistant
    if question.conversation and question.asker.user and not question.approval:
        approvals.decline_pending(conversation.pk)
    if forwarded:
        return conversation
    question = history.with_recent(question, setup.collections)
    capped = bool(spend.wait(question.asker))
    remembered = None if capped else repeats.recall(question, setup)
    turn = turns.begin(question, conversation, setup.collections)
    question = replace(question, files=keeping.of(conversation))
    return Loaded(question, turn, setup, capped, remembered, state == Handoff.State.OPEN)


def _save(loaded: Loaded, progress: Progress, model: str) -> replies.Written:
    written = loaded.remembered.written if loaded.remembered else None
    written = turns.save(loaded.turn, loaded.question, progress, model, written)
    if loaded.followed:
        forwarding.written.send(Turn, turn=loaded.turn)
    return written
