"""Adds `sentence` events to an answer while it is being written."""

from collections.abc import AsyncIterator

from assistant.events import Answer, Approval, Delta, Event, Reset, Sentence, Step
from assistant.voice.sentences import Sentences, split
from assistant.voice.tokens import sign


async def with_sentences(events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    splitter = Sentences()
    async for event in events:
        sentences = []
        match event:
            case Delta():
                sentences = splitter.feed(event.text)
            case Reset():
                splitter = Sentences()
            case Answer(approval=Approval(summary=summary)):
                sentences = splitter.end() + split(summary)
            case Answer() | Step():
                sentences = splitter.end()
        spoken = [Sentence(text, sign(text)) for text in sentences]
        for each in [*spoken, event] if isinstance(event, Answer | Step) else [event, *spoken]:
            yield each
