"""Remembers the answers to visitors' opening questions, which many of them ask word for word."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import date

from cachetools import TTLCache
from django.utils import timezone

from assistant.chat.events import Delta, Event, Source, Step
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.chat.replies import Written
from assistant.models import Status
from knowledge.models import Version
from prompts.assembly import Layers

Key = tuple[str, str, date, Layers, int]


@dataclass(frozen=True)
class Remembered:
    steps: list[Step]
    passages: list[Source]
    text: str
    written: Written

    async def replay(self, progress: Progress) -> AsyncIterator[Event]:
        progress.earlier_steps, progress.passages = self.steps, self.passages
        progress.status, progress.leg.shown = Status.ANSWERED, [self.text]
        for step in self.steps:
            yield step
        yield Delta(self.written.reply)


_answers: TTLCache[Key | None, Remembered] = TTLCache(maxsize=500, ttl=3600)
_version = Version.objects.values_list("number", flat=True)


def key(question: Question, layers: Layers) -> Key | None:
    """All that the answer depends on, so an edit leaves old ones unreachable. None if personal."""
    personal = question.asker.user or question.conversation or question.history
    if personal or not question.message or question.speak:
        return None
    return question.message, question.lang, timezone.localdate(), layers, max(_version.all())


def recall(key: Key | None) -> Remembered | None:
    return _answers.get(key)


def remember(key: Key | None, progress: Progress, written: Written) -> None:
    text = "".join(progress.leg.shown)
    sound = progress.status == Status.ANSWERED and all(step.ok for step in progress.steps)
    if key and text and progress.leg.settled and sound:
        _answers[key] = Remembered(progress.steps, progress.passages, text, written)
