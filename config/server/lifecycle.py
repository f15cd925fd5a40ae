"""The server's start, and its stop once the answers in progress have finished."""

import asyncio
import gc
import logging
import resource
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Any

from daphne import server as daphne
from django.conf import settings
from django.urls import reverse
from django.utils import translation
from twisted.logger import STDLibLogObserver, globalLogBeginner

from assistant.chat import background, markdown
from assistant.handoff import news
from assistant.tools import threads
from assistant.tools.mcp import extra
from config.server import expiry
from config.server.connections import Factory
from config.server.edge import Application
from config.server.requests import Request
from knowledge.search import freshness

logger = logging.getLogger(__name__)
reactor: Any = daphne.reactor


class Server(daphne.Server):
    def __init__(self, application: Application, listener: socket.socket) -> None:
        super().__init__(application, [listener], server_name="", request_buffer_size=2**16)
        self.connections: dict[Request, dict[str, Any]] = {}
        self.factory = Factory(self)
        self.draining: asyncio.Task[None] | None = None
        self.deadline = 0.0
        listener.listen(4096)
        listener.setblocking(False)
        self.port = reactor.adoptStreamPort(listener.fileno(), listener.family, self.factory)
        listener.close()  # Twisted has its own copy, and closing that one must refuse callers

    def create_application(self, request: Request, scope: dict[str, Any]) -> asyncio.Queue:
        messages: asyncio.Queue = asyncio.Queue()
        receive, send = partial(request.receive, messages), partial(self.handle_reply, request)
        answering = self.application(scope | {"asgi": {"version": "3.0"}}, receive, send)
        # A pipelined request starts from within the one before, and must inherit nothing from it.
        task = asyncio.create_task(answering, context=Context())
        self.connections[request]["application_instance"] = task
        return messages

    async def handle_reply(self, request: Request, message: dict[str, Any]) -> None:
        if not request.writable.is_set():  # daphne would buffer for a slow reader without end
            await request.writable.wait()
        await super().handle_reply(request, message)

    def on_signal(self) -> None:
        if self.draining:
            self.deadline = 0  # a second signal ends the grace period
        else:
            self.deadline = time.monotonic() + settings.PARLOIR_GRACE_SECONDS
            self.draining = asyncio.create_task(self._drain())

    def _busy(self) -> bool:
        return bool(self.factory.channels) or background.in_progress()

    async def _drain(self) -> None:
        logger.info("Stopping: answers in progress have %d s.", settings.PARLOIR_GRACE_SECONDS)
        self.port.stopListening()
        news.dismiss_all()
        for channel in list(self.factory.channels):
            channel.close_when_idle()
        while self._busy() and time.monotonic() < self.deadline:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        for channel in list(self.factory.channels):
            channel.transport.abortConnection()
        background.cancel_all()
        # The answers that are left see their clients leave, and save the text so far.
        if tasks := asyncio.all_tasks() - {self.draining}:
            await asyncio.wait(tasks, timeout=3)
        reactor.stop()


def serve(application: Application, listener: socket.socket, ready: Callable[[], None]) -> None:
    with suppress(ValueError):  # a stream takes two descriptors, and the usual limit is 1,024
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 < hard < 65536 else 65536, hard))
    observer: Any = STDLibLogObserver()
    globalLogBeginner.beginLoggingTo([observer], redirectStandardIO=False)
    threads.trust()
    _warm()
    loop = daphne.twisted_loop
    asyncio.set_event_loop(loop)
    server = Server(application, listener)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            loop.add_signal_handler(number, server.on_signal)
    reactor.callLater(1, server.application_checker)
    expiry.keep_sweeping(loop)
    reactor.callWhenRunning(ready)
    with threads.alert():
        reactor.run(installSignalHandlers=False)
    loop.run_until_complete(extra.close())
    loop.run_until_complete(loop.shutdown_asyncgens())


def _warm() -> None:
    """Load what the first request would otherwise wait for."""
    freshness.watch()
    markdown.render("Hello")
    for code, _ in settings.LANGUAGES:
        with translation.override(code):  # reads the catalogue, and builds its routes
            reverse("login")
    # What start-up built lives for ever: collections need not walk it while streams wait.
    gc.freeze()
