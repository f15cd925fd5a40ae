"""The threads that tools run on, and the clock that gives up on a call."""

import asyncio
import os
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from queue import SimpleQueue
from time import monotonic
from typing import Any, Literal

import psycopg
from asgiref.sync import SyncToAsync
from django.conf import settings
from django.db import connections

THREADS = max(1, settings.PARLOIR_DATABASE_POOL // 2)
MAX_WAIT = 20  # seconds for a thread, a connection and a turn, before the tool's own timeout starts
MAX_HUNG = 16  # calls of one tool still running past their timeout, before it is refused

_queue: SimpleQueue["Job"] = SimpleQueue()
_lock = threading.Lock()
_hung: Counter[str] = Counter()
_started = threading.Event()


class GivenUp(Exception):
    """The job ran out of time, and will never commit."""


class Job:
    """One call. `work` runs on a tool thread; it calls `start()`, then `finish()` to commit."""

    def __init__(self, name: str, timeout: float, work: Callable[["Job"], Any]) -> None:
        self.name, self.timeout, self.work = name, timeout, work
        self.state: Literal["waiting", "running", "finishing", "given up"] = "waiting"
        self.deadline = monotonic() + MAX_WAIT
        self.database: Any = None  # Django's connection, once a thread has taken the job
        self.loop = asyncio.get_running_loop()
        self.future: asyncio.Future[Any] = self.loop.create_future()

    def submit(self) -> "asyncio.Future[Any]":
        with _lock:
            if _hung[self.name] >= MAX_HUNG:
                raise GivenUp("The tool is not responding.")
            if not _started.is_set():
                _started.set()
                for _ in range(THREADS):
                    _add_thread()
        self._watch()
        _queue.put(self)
        return self.future

    def start(self) -> None:
        self._move("running", monotonic() + self.timeout)

    def finish(self) -> None:
        """Past this point the caller waits for the commit, so that it reports what happened."""
        self._move("finishing", float("inf"))

    def _move(self, state: Literal["running", "finishing"], deadline: float) -> None:
        with _lock:
            if self.state == "given up" or monotonic() >= self.deadline:
                raise self._late()
            self.state, self.deadline = state, deadline

    def _late(self) -> GivenUp:
        if self.state == "waiting":
            return GivenUp("The server is too busy to run the tool.")
        return GivenUp(f"The tool timed out after {self.timeout:g} seconds.")

    def _watch(self) -> None:
        """A timer rather than the awaiting task, which may be cancelled while the tool hangs."""
        with _lock:
            if (left := self.deadline - monotonic()) > 0:
                self.timer = self.loop.call_later(min(left, self.timeout), self._watch)
                return
            error, self.state = self._late(), "given up"
            if self.database is not None:
                self._write_off()
        self._settle(None, error)

    def _write_off(self) -> None:
        """Python cannot stop a thread, so replace it and its connection until it returns."""
        # Cutting the socket makes PostgreSQL roll back and free the locks at once.
        if (raw := self.database.connection) is not None:
            with suppress(OSError, psycopg.Error), socket.socket(fileno=os.dup(raw.fileno())) as s:
                s.shutdown(socket.SHUT_RDWR)
        self._count_hung(1)
        _add_thread()

    def _count_hung(self, change: int) -> None:
        _hung[self.name] += change
        if pool := self.database.pool:
            pool.resize(pool.min_size, pool.max_size + change)

    def _settle(self, result: Any, error: Exception | None) -> None:
        self.timer.cancel()
        if self.future.done():
            return
        if error:
            self.future.set_exception(error)
        else:
            self.future.set_result(result)

    def perform(self) -> bool:
        """Do the work on this thread, and say whether the thread is still wanted."""
        with _lock:
            if self.state == "given up" or self.future.cancelled():
                return True
            self.database = connections["default"]
        # As under sync_to_async: an async tool runs on the caller's loop, and its queries here.
        SyncToAsync.threadlocal.main_event_loop = self.loop
        SyncToAsync.threadlocal.main_event_loop_pid = os.getpid()
        result, error = None, None
        try:
            result = Context().run(self.work, self)
        except Exception as raised:
            error = raised
        with _lock:
            if replaced := self.state == "given up":
                self._count_hung(-1)
            self.deadline = float("inf")
        self.database.close()
        with suppress(RuntimeError):  # the loop has closed
            self.loop.call_soon_threadsafe(self._settle, result, error)
        return not replaced


def _add_thread() -> None:
    def serve() -> None:
        while _queue.get().perform():
            pass

    # A daemon, so that a hung tool cannot keep the server from stopping.
    threading.Thread(target=serve, name="tool", daemon=True).start()
