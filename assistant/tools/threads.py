"""Refuse the database to threads that a tool starts: their connections would not be restricted."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Thread
from typing import Any

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

_allowed: ContextVar[BaseDatabaseWrapper | None] = ContextVar("tool_connection", default=None)


class StrayQuery(RuntimeError):
    """A tool reached for the database outside its own transaction."""


@contextmanager
def confined() -> Iterator[None]:
    """Allow this thread's connection alone, to the block and to all the work that it starts."""
    token = _allowed.set(connections["default"])
    try:
        yield
    finally:
        _allowed.reset(token)


def guard() -> None:
    connection_created.connect(_watch)
    # asyncio and asgiref carry context variables over to other threads; these two do not.
    start, submit = Thread.start, ThreadPoolExecutor.submit

    def start_confined(self: Thread) -> None:
        if allowed := _allowed.get():
            self.run = partial(_call, allowed, self.run)  # type: ignore[method-assign]
        start(self)

    def submit_confined(self: Any, function: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        if allowed := _allowed.get():
            # Only the job is confined: the executor's threads may serve others later.
            return _call(None, submit, self, _call, allowed, function, *args, **kwargs)
        return submit(self, function, *args, **kwargs)

    Thread.start = start_confined  # type: ignore[method-assign]
    ThreadPoolExecutor.submit = submit_confined  # type: ignore[method-assign]


def _call(
    allowed: BaseDatabaseWrapper | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    token = _allowed.set(allowed)
    try:
        return function(*args, **kwargs)
    finally:
        _allowed.reset(token)


def _watch(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if _execute not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _execute)
    _refuse_stray(connection)


def _execute(execute: Any, sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    _refuse_stray(context["connection"])
    return execute(sql, params, many, context)


def _refuse_stray(connection: BaseDatabaseWrapper) -> None:
    if _allowed.get() not in (None, connection):
        connection.close()  # or the thread would keep it from the pool
        raise StrayQuery(
            "A tool must query from its own thread, where row security applies. "
            "In an async tool, use the async ORM or sync_to_async()."
        )
