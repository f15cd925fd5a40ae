"""Runs a block under the restricted role, as one user, so that PostgreSQL applies row policies."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import psycopg
from django.db import Error, connection, transaction
from django.db.backends.signals import connection_created
from django.dispatch import receiver
from psycopg.pq import TransactionStatus

from assistant.tools import threads

if TYPE_CHECKING:
    from django.contrib.auth.models import User

# Roles belong to the whole cluster. One for each database user keeps tenants apart.
ROLE_PREFIX = "parloir_tools_"
ROLE = f"('{ROLE_PREFIX}' || session_user)::name"
USER_SETTING = "parloir.user_id"

# Every setting is local to the transaction, so the connection goes back to the pool clean.
ENTER = f"""SELECT set_config('role', {ROLE}, true), set_config('{USER_SETTING}', %s, true),
set_config('statement_timeout', %s, true), set_config('transaction_read_only', %s, true)"""
# Deferred constraints are checked now, while their failure is still the tool's.
LEAVE = """SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED;
SET LOCAL ROLE NONE; SET LOCAL statement_timeout TO DEFAULT"""

_on_connect: ContextVar[Callable[[], None] | None] = ContextVar("on_connect", default=None)


@contextmanager
def writing(user: "User", timeout: float) -> Iterator[None]:
    """The block may write, and the transaction around it then has full rights again."""
    earlier = len(connection.run_on_commit)
    with transaction.atomic():
        _enter(user, timeout, read_only=False)
        with threads.confined():
            yield
        with connection.cursor() as cursor:
            cursor.execute(LEAVE)
        # The block's on_commit hooks are restricted too, and "robust": the commit stands.
        again, hooks = writing(user, timeout), connection.run_on_commit
        hooks[earlier:] = [(ids, again(hook), True) for ids, hook, *_ in hooks[earlier:]]


@contextmanager
def reading(user: "User", timeout: float, connect: Callable[[], None]) -> Iterator[None]:
    """The block takes no connection until its first query, which waits in `connect`."""

    def begin() -> None:
        connect()
        if connection.connection.info.transaction_status == TransactionStatus.IDLE:
            transaction.set_autocommit(False)
            _enter(user, timeout, read_only=True)

    def within(execute: Any, *query: Any) -> Any:
        begin()  # again, if the block has ended the transaction, and the role with it
        return execute(*query)

    try:
        with on_connect(begin), connection.execute_wrapper(within), threads.confined():
            yield
    finally:
        with suppress(Error, psycopg.Error):
            if connection.connection is not None:
                connection.connection.rollback()


@contextmanager
def on_connect(hook: Callable[[], None]) -> Iterator[None]:
    """Call `hook` when the block connects to the database, before its query."""
    token = _on_connect.set(hook)
    try:
        yield
    finally:
        _on_connect.reset(token)


@receiver(connection_created)  # after the receiver in `threads`, which turns other threads away
def _connected(**kwargs: Any) -> None:
    if hook := _on_connect.get():
        hook()


def _enter(user: "User", timeout: float, *, read_only: bool) -> None:
    values = [str(user.pk), str(math.ceil(timeout * 1000)), "on" if read_only else "off"]
    with connection.wrap_database_errors:
        connection.connection.execute(ENTER, values)
