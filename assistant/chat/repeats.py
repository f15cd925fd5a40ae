"""Remembers the answers to visitors' opening questions, which many of them ask word for word."""

from collections.abc import Hashable

from cachetools import TTLCache

from assistant.chat.answer import Answering
from assistant.chat.events import Delta, Event
from assistant.chat.progress import Exchange
from assistant.models import Status
from assistant.chat.replies import Written

_answers: TTLCache[Hashable, tuple[Exchange, str, Written | None]] = TTLCache(maxsize=500, ttl=3600)


def _key(answering: Answering) -> Hashable | None:
    question, situation = answering.question, answering.situation
    personal = question.asker.user or question.conversation or situation.history
    if personal or not question.message or question.speak or situation.capped:
        return None
    # The instruction holds the prompts and the language: an edit leaves old answers unreachable.
    prompts = (situation.layers.version, hash(answering.system))
    return question.message, prompts, situation.knowledge_version


def replay(answering: Answering) -> list[Event]:
    """Answer from memory, if it can be done."""
    if not (known := _answers.get(_key(answering))):
        return []
    answering.exchange, text, answering.written = known
    answering.shown = [text]
    return [*answering.exchange.steps, Delta(text)]


def remember(answering: Answering) -> None:
    exchange, text = answering.exchange, "".join(answering.shown)
    sound = exchange.status == Status.ANSWERED and all(step.ok for step in exchange.steps)
    if (key := _key(answering)) and text and answering.settled and sound:
        kept = Exchange(
            earlier_steps=exchange.steps, passages=exchange.passages, status=Status.ANSWERED
        )
        _answers[key] = (kept, text, answering.written)
