"""Whether the database can store more, asked on a thread and a connection that nothing shares."""

import asyncio
import time
from concurrent.futures import Future, ThreadPoolExecutor

import psycopg
from django.db import connection

from config.database import postgres
from config.environment import text

ABSENT = "The database is not answering."
UNWRITABLE = "The database cannot write: its disk is full, or it is read-only."
PATIENCE, REUSE = 2, 0.5  # seconds

# On a full disk, a write that fits in a file's spare room still succeeds. This table's file is
# emptied at each commit, so it must grow each time, and it leaves no dead rows or WAL to speak of.
TABLE = "CREATE TEMP TABLE readiness (filler text) ON COMMIT DELETE ROWS"
WRITE = "INSERT INTO readiness SELECT repeat('.', 1000) FROM generate_series(1, 64)"


class Check:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "readiness")
        self._database: psycopg.Connection | None = None
        self._latest: Future[str | None] | None = None
        self._begun = 0.0

    async def fault(self) -> str | None:
        """Callers share one check, so that asking often costs no more."""
        now = time.monotonic()
        if self._latest is None or (self._latest.done() and now > self._begun + REUSE):
            self._latest, self._begun = self._thread.submit(self._check), now
        try:
            return await asyncio.wait_for(
                asyncio.shield(asyncio.wrap_future(self._latest)), PATIENCE
            )
        except TimeoutError:
            return ABSENT

    def _check(self) -> str | None:
        kept = self._database
        try:
            self._write()
        except psycopg.Error as error:
            if self._database:
                self._database.close()
                self._database = None
            if isinstance(error, psycopg.errors.DiskFull | psycopg.errors.ReadOnlySqlTransaction):
                return UNWRITABLE
            if kept:  # it may only have restarted
                return self._check()
            return UNWRITABLE if not text("DATABASE_URL") and postgres.lacks_room() else ABSENT
        return None

    def _write(self) -> None:
        if self._database is None:
            self._database = psycopg.connect(**connection.get_connection_params(), autocommit=True)
            self._database.execute(TABLE)
        # A read-only server lets temporary tables be written.
        if self._database.execute("SHOW transaction_read_only").fetchone() == ("on",):
            raise psycopg.errors.ReadOnlySqlTransaction
        self._database.execute(WRITE)
