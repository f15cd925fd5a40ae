"""Refuses the database to threads that a tool starts: their connections would not be restricted.

Such a thread either inherits the tool's context, or has none. So in the server, and anywhere else
while a tool runs, a thread needs a context that Parloir gave it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

_allowed: ContextVar[BaseDatabaseWrapper | Literal["any"] | None] = ContextVar(
    "allowed_connection", default=None
)
_alerts: set[object] = set()  # not empty while the server or a tool runs


class StrayQuery(RuntimeError):
    """A thread reached for the database outside Parloir's context, or outside its tool's."""


def trust() -> None:
    """Open the database to the present context, and to the threads that it is copied to."""
    _allowed.set("any")


@contextmanager
def alert() -> Iterator[None]:
    """Refuse threads that have no context, for the length of the block."""
    _alerts.add(reason := object())
    try:
        yield
    finally:
        _alerts.remove(reason)


@contextmanager
def confined() -> Iterator[None]:
    """Allow this thread's connection alone, to the block and to all the work that it starts."""
    token = _allowed.set(connections["default"])
    try:
        with alert():
            yield
    finally:
        _allowed.reset(token)


@receiver(connection_created)
def _watch(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if _execute not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _execute)
    _refuse_stray(connection)


def _execute(execute: Any, sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    _refuse_stray(context["connection"])
    return execute(sql, params, many, context)


def _refuse_stray(connection: BaseDatabaseWrapper) -> None:
    if (allowed := _allowed.get()) is None:
        stray = bool(_alerts) and threading.current_thread() is not threading.main_thread()
    else:
        stray = allowed not in ("any", connection)
    if stray:
        connection.close()  # or the thread would keep it from the pool
        raise StrayQuery(
            "A tool must query from its own thread, where row security applies: in an async tool, "
            "use the async ORM or sync_to_async(). Other code can start a thread with "
            "contextvars.copy_context().run."
        )
