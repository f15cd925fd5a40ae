"""Remembers the answers to visitors' opening questions, which many of them ask word for word."""

import threading
from collections.abc import AsyncIterator, Hashable
from dataclasses import dataclass
from datetime import datetime

from cachetools import TTLCache
from django.db.models import Exists
from django.utils import timezone

from assistant.chat import topics
from assistant.chat.assistants import Setup
from assistant.chat.events import Delta, Event, Step
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.chat.replies import Written
from assistant.models import Digest, Status
from knowledge.models import Version


@dataclass(frozen=True)
class Remembered:
    version: int | None  # of the knowledge, if it was searched
    asked_at: datetime
    steps: list[Step]
    written: Written
    origins: list[int]

    async def replay(self, progress: Progress) -> AsyncIterator[Event]:
        progress.earlier_steps, progress.status = self.steps, Status.ANSWERED
        progress.leg.shown, progress.origins = [self.written.reply], self.origins
        for step in self.steps:
            yield step
        yield Delta(self.written.reply)


# The lock: answers are recalled on database threads, and remembered on the event loop.
_answers: TTLCache[Hashable, Remembered] = TTLCache(maxsize=500, ttl=3600)
_lock = threading.Lock()


def recall(question: Question, setup: Setup) -> Remembered | None:
    with _lock:
        known = _answers.get(_key(question, setup))
    if known is None:
        return None
    # The rating may have gone to another replica.
    topic = topics.normalise(question.message)
    disliked = Digest.objects.filter(
        rating=-1, created_at__gte=known.asked_at, staff=False, topic=topic
    )
    same = Version.objects.filter(**({} if known.version is None else {"number": known.version}))
    return known if same.filter(~Exists(disliked)).exists() else None


def remember(
    question: Question, setup: Setup, asked_at: datetime, progress: Progress, written: Written
) -> None:
    key, version = _key(question, setup), progress.leg.knowledge_version
    sound = progress.status == Status.ANSWERED and all(step.ok for step in progress.steps)
    if key and (version is not None or not progress.steps) and progress.leg.shown and sound:
        with _lock:
            _answers[key] = Remembered(version, asked_at, progress.steps, written, progress.origins)


def expire() -> None:
    with _lock:
        _answers.expire()


def _key(question: Question, setup: Setup) -> Hashable:
    """None if the answer may be personal. An edit to the assistant leaves old ones unreachable."""
    personal = question.asker.user or question.conversation or question.history
    if personal or not question.message or question.speak:
        return None
    answerer = setup.assistant.pk, setup.assistant.model, setup.layers, setup.collections
    return question.message, question.reply_lang, timezone.localdate(), answerer
