"""Frees what the process's caches hold past its time, which they do only as they are written to."""

import asyncio

from assistant.chat import repeats
from assistant.chat.attachments import texts
from assistant.voice import speech

SECONDS = 60


def keep_sweeping(loop: asyncio.AbstractEventLoop) -> None:
    repeats.expire()
    texts.expire()
    speech.recent.expire()
    loop.call_later(SECONDS, keep_sweeping, loop)
