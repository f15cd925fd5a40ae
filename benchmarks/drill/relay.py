"""The network between the site and one of its peers, which can be cut or made to swallow all."""

import asyncio
import threading
from contextlib import contextmanager, suppress

from tests.servers import free_port


class Relay:
    def __init__(self, target):
        self.target, self.port = target, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._loop, self._writers, self._hanging = asyncio.new_event_loop(), set(), False
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._do(self._listen())

    @contextmanager
    def down(self):
        """Open connections are reset, and new ones refused."""
        self._do(self._cut())
        try:
            yield
        finally:
            self._do(self._listen())

    @contextmanager
    def hanging(self):
        """A connection that is used meanwhile stays open, and is silent for good."""
        self._hanging = True
        try:
            yield
        finally:
            self._hanging = False

    def _do(self, step):
        asyncio.run_coroutine_threadsafe(step, self._loop).result(10)

    async def _listen(self):
        self._server = await asyncio.start_server(self._join, "127.0.0.1", self.port, backlog=1024)

    async def _cut(self):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()

    async def _join(self, reader, writer):
        self._writers.add(writer)
        replies, requests = await asyncio.open_connection("127.0.0.1", self.target)
        lost = asyncio.Event()
        await asyncio.gather(self._pass(reader, requests, lost), self._pass(replies, writer, lost))
        requests.close()
        writer.close()
        self._writers.discard(writer)

    async def _pass(self, reader, writer, lost):
        with suppress(OSError):
            while data := await reader.read(2**16):
                if self._hanging:
                    lost.set()
                if not lost.is_set():
                    writer.write(data)
        if not lost.is_set():
            writer.close()
