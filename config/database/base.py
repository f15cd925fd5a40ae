"""Django's PostgreSQL backend, made to ride out a restart of the database."""

import select
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

PATIENCE = 10  # seconds


class DatabaseWrapper(base.DatabaseWrapper):
    refuse_until = 0.0

    def get_new_connection(self, conn_params: Any) -> psycopg.Connection:
        # In short waits, because the pool tries to reconnect only when it is asked.
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() >= DatabaseWrapper.refuse_until:
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                if time.monotonic() >= deadline:
                    # Or everyone who queued behind this wait would begin one of their own.
                    DatabaseWrapper.refuse_until = time.monotonic() + 1
                continue
            if not (self.pool and _hung_up(connection)):
                return connection
            connection.close()
            self.pool.putconn(connection)
        raise psycopg.OperationalError("The database is not answering.")


def _hung_up(connection: psycopg.Connection) -> bool:
    """An idle socket is readable only once the server has closed it."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
