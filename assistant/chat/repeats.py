"""Remembers the answers to visitors' opening questions, which many of them ask word for word."""

import threading
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass

from cachetools import TTLCache
from django.utils import timezone

from assistant.chat.events import Delta, Event, Step
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.chat.replies import Written
from assistant.models import Status
from knowledge.models import Version
from prompts.assembly import Layers


@dataclass(frozen=True)
class Remembered:
    version: int  # of the knowledge
    steps: list[Step]
    written: Written

    async def replay(self, progress: Progress) -> AsyncIterator[Event]:
        progress.earlier_steps, progress.status = self.steps, Status.ANSWERED
        progress.leg.shown = [self.written.reply]
        for step in self.steps:
            yield step
        yield Delta(self.written.reply)


# The lock: answers are recalled on database threads, and remembered on the event loop.
_answers: TTLCache[Hashable, Remembered] = TTLCache(maxsize=500, ttl=3600)
_lock = threading.Lock()


def recall(question: Question, layers: Layers) -> Remembered | None:
    with _lock:
        known = _answers.get(_key(question, layers))
    return known if known and Version.objects.filter(number=known.version).exists() else None


def remember(question: Question, layers: Layers, progress: Progress, written: Written) -> None:
    key, version = _key(question, layers), progress.leg.knowledge_version
    sound = progress.status == Status.ANSWERED and all(step.ok for step in progress.steps)
    if key and version is not None and progress.leg.shown and sound:
        with _lock:
            _answers[key] = Remembered(version, progress.steps, written)


def _key(question: Question, layers: Layers) -> Hashable:
    """None if the answer may be personal. An edit to the prompts leaves old answers unreachable."""
    personal = question.asker.user or question.conversation or question.history
    if personal or not question.message or question.speak:
        return None
    return question.message, question.lang, timezone.localdate(), layers
