"""A spoken question: written down first, or by the same model call that answers it."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import replace

from assistant.chat import loop, spend
from assistant.chat.events import Delta, Reset, Step, Transcript
from assistant.chat.profiles import Profile
from assistant.chat.progress import Progress
from assistant.chat.question import Question
from assistant.llm import Audio, Message, ModelError, Reply, Text
from assistant.llm.transcript import Splitter
from assistant.models import Status
from assistant.service import transcription_model

logger = logging.getLogger(__name__)

Events = AsyncIterator[Delta | Reset | Reply | Step | Transcript]


async def in_writing(question: Question, progress: Progress, assistant: int | None) -> Question:
    """The same question as if typed, by a call of its own. Silence has no message."""
    model = transcription_model()
    assert model and question.audio, "The doors refuse first."
    async with spend.metered(question.asker, model.name, "stt", assistant) as meter:
        progress.leg.transcript = await model.transcribe(question.audio, meter)
    return replace(question, message=progress.leg.transcript, audio=None)


async def run(question: Question, profile: Profile, progress: Progress) -> Events:
    leg = progress.leg
    async for event in _heard(question, profile, progress, listening=bool(question.audio)):
        yield event
    if question.audio and leg.transcript is None:  # it answered without writing the question down
        try:
            said = (await in_writing(question, progress, profile.assistant)).message
        except ModelError as error:
            logger.warning("A spoken question could not be written down: %s", error)
        else:
            yield Transcript(said)
            if not said and progress.status == Status.ANSWERED:
                progress.status = Status.SILENT
    # A model may write the question down and stop there. Ask it again, in writing.
    wordless = progress.status == Status.ANSWERED and not leg.shown
    if leg.transcript and wordless and progress.model_calls == 1 < profile.model_calls:
        progress.status = Status.STOPPED
        _forget_audio(progress)
        async for event in _heard(question, profile, progress, listening=False):
            yield event
    if progress.approval:  # a paused answer is stored, and a recording never is
        _forget_audio(progress)


async def _heard(
    question: Question, profile: Profile, progress: Progress, *, listening: bool
) -> Events:
    """Strip the transcript's headings always, but give a `Transcript` only while `listening`."""
    splitter = Splitter()
    async with aclosing(loop.run(question, profile, progress)) as events:
        async for event in events:
            text = ""
            match event:
                case Delta():
                    text = splitter.feed(event.text)
                case Reply():
                    text = splitter.end(calls=bool(event.calls))
                case Reset():
                    splitter.restart()
            if listening and splitter.transcript is not None:
                listening, progress.leg.transcript = False, splitter.transcript
                yield Transcript(splitter.transcript)
                if not splitter.transcript:  # whatever the model says or calls next is invented
                    progress.status = Status.SILENT
                    return
            if text:
                yield Delta(text)
            if not isinstance(event, Delta):
                yield event


def _forget_audio(progress: Progress) -> None:
    """Put the transcript where the recording and its instruction were."""
    said = Text(progress.leg.transcript or "(a spoken request)")
    progress.messages = [
        Message("user", [*each.parts[:-2], said]) if isinstance(each.parts[-1], Audio) else each
        for each in progress.messages
    ]
