"""Adds `sentence` events to an answer while it is being written."""

from collections.abc import AsyncIterator

from assistant.chat.events import Answer, Approval, Delta, Event, Reset, Sentence, Step
from assistant.voice.sentences import Sentences, split
from assistant.voice.tokens import sign


async def with_sentences(events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    supplied: set[int] = set()
    splitter = Sentences(supplied)
    async for event in events:
        sentences = []
        match event:
            case Delta():
                sentences = splitter.feed(event.text)
            case Reset():
                splitter = Sentences(supplied)
            case Answer(approval=Approval(summary=summary)):
                sentences = splitter.end() + split(summary)
            case Step(result={"passages": list(passages)}):
                supplied.update(range(1, len(supplied) + len(passages) + 1))
                sentences = splitter.end()
            case Answer() | Step():
                sentences = splitter.end()
        spoken = [Sentence(text, sign(text)) for text in sentences]
        for each in [*spoken, event] if isinstance(event, Answer | Step) else [event, *spoken]:
            yield each
