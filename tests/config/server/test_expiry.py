"""An idle server lets go of what has expired."""

import asyncio
import weakref

from cachetools import TTLCache

from assistant.chat.attachments import texts
from config.server import expiry


def test_an_idle_server_lets_go_of_a_file_once_it_has_expired(monkeypatch):
    async def idle():
        expiry.keep_sweeping(asyncio.get_running_loop())
        await asyncio.sleep(0.1)

    monkeypatch.setattr(expiry, "SECONDS", 0.01)
    monkeypatch.setattr(texts, "_kept", kept := TTLCache(1, 0.03))
    kept["file"] = text = texts.Text("notes.txt", [])
    held = weakref.ref(text)
    del text
    asyncio.run(idle())
    assert held() is None
