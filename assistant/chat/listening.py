"""Takes the transcript of a spoken question out of the model's words."""

from collections.abc import AsyncGenerator, AsyncIterator
from typing import Any

from assistant.chat.events import Delta, Reset, Step, Transcript
from assistant.gemini import Reply
from assistant.llm.transcript import Splitter


async def heard(
    events: AsyncGenerator[Delta | Reset | Reply | Step], *, resumed: bool
) -> AsyncIterator[Delta | Reset | Reply | Step | Transcript]:
    """Once `resumed`, the recording is gone: the model may repeat its tags, but hears nothing."""
    splitter, sent = Splitter(), resumed
    async for event in events:
        text = ""
        match event:
            case Delta():
                text = splitter.feed(event.text)
            case Reply():
                text = splitter.end(calls=bool(event.calls))
            case Reset():
                splitter.restart()
        if splitter.transcript is not None and not sent:
            sent = True
            yield Transcript(splitter.transcript)
            if not splitter.transcript:  # whatever the model says or calls next is invented
                await events.aclose()
                return
        if text:
            yield Delta(text)
        if not isinstance(event, Delta):
            yield event


def forget_audio(contents: list[dict[str, Any]], transcript: str) -> None:
    """Put the transcript where the recording and its instruction were."""
    for content in contents:
        if content["role"] == "user" and "inlineData" in content["parts"][-1]:
            content["parts"][-2:] = [{"text": transcript or "(a spoken request)"}]
