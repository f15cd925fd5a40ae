"""Runs a saved source, in one process at a time, and keeps the record that its page shows."""

import errno
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import psycopg
from django.conf import settings
from django.db import OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from knowledge.importing.batch import Outcome
from knowledge.importing.text import one_line
from knowledge.models import ImportStatus, Run, RunLine, Source
from knowledge.sources import saved
from knowledge.sources.site.crawling import STOPPED
from knowledge.sources.syncing import Orders, sync

logger = logging.getLogger(__name__)

ATTEMPTS = 5  # A run that kills its worker must not do so for ever.
KEPT_RUNS = 10
KEPT_LINES = 200  # Of each status, in each run.
SAVE_SECONDS = 0.5


class Busy(Exception):
    """Another process is running the source."""


class _Changed(Exception):
    """The source has been changed or deleted since this pass began."""


def request(source: Source) -> None:
    """Ask for a run, unless one is waiting or under way."""
    language = translation.get_language() or settings.LANGUAGE_CODE
    Run.objects.bulk_create([Run(source=source, language=language)], ignore_conflicts=True)


def perform(pk: int, orders: Orders | None = None, *, patience: float = 0) -> Iterator[Outcome]:
    """The work is done as the outcomes are taken. With no `orders`, only a requested run is.

    Raises `Busy` after `patience` seconds.
    """
    with _lock(pk, patience) as lock:
        if orders and (source := Source.saved().filter(pk=pk).first()):
            request(source)
        if not (run := Run.objects.filter(source=pk, ended_at=None).first()):
            return
        record = _Record(run, lock)
        with translation.override(run.language):
            stopped = _("The run was interrupted.")
            try:
                if run.attempts < ATTEMPTS:
                    yield from _passes(record, orders or Orders())
                else:
                    record.error = stopped
            except (OperationalError, psycopg.OperationalError):
                raise  # The database is away, and the run is picked up when it returns.
            except Exception as error:
                if Source.objects.filter(pk=pk).exists():  # Or its deletion is the cause.
                    logger.exception("Running source %d failed", pk)
                full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
                record.error = (
                    _("The server's disk is full.") if full else _("Import failed. Try again.")
                )
            except BaseException:  # Ctrl-C, after which no worker should go on with it.
                record.end(stopped)
                raise
            if record.end(record.error):
                return
            logger.warning("Source %d failed: %s", pk, record.error)
            if not record.told:
                yield Outcome(ImportStatus.REFUSED, record.address, record.error)


def _passes(record: "_Record", orders: Orders) -> Iterator[Outcome]:
    """One pass, and another each time the source is changed meanwhile."""
    row = Source.objects.select_related("collection").filter(pk=record.run.source_id)
    source = row.first()
    while source:
        record.start(source)
        try:
            with suppress(_Changed), closing(sync(source, orders, record.visit)) as outcomes:
                for outcome in outcomes:
                    yield outcome
                    record.add(outcome)
        finally:
            changed = row.exclude(revision=source.revision).first()
            if changed:
                saved.follow(source, changed)  # For what was stored on the old terms.
        source, orders = changed, Orders()


class _Record:
    def __init__(self, run: Run, lock: psycopg.Connection) -> None:
        self.run, self.lock, self.row = run, lock, Run.objects.filter(pk=run.pk)
        self.address, self.error, self.told = run.source.address, "", False
        self.warning = ""
        self.counts: Counter[str] = Counter(run.counts)
        self.listed: Counter[str] = Counter()
        self.lines: list[RunLine] = []
        self.saved_at, self.revision = 0.0, 0

    def start(self, source: Source) -> None:
        self.address, self.error, self.told = source.address, "", False
        self.counts, self.listed, self.lines = Counter(), Counter(), []
        self.revision, self.warning = source.revision, ""
        self.run.lines.all().delete()
        self.row.update(state=Run.State.RUNNING, attempts=self.run.attempts + 1, counts={})

    def visit(self) -> None:
        """A crawl's outcomes come late, so the addresses that it has read are counted too."""
        self.counts[ImportStatus.READING] += 1
        self._check_in()

    def add(self, outcome: Outcome) -> None:
        status, detail = outcome.status, one_line(outcome.detail)
        if status == STOPPED:
            self.warning = detail
            return
        if (status, outcome.key) == (ImportStatus.REFUSED, self.address):
            self.error, self.told = detail or _("Import failed. Try again."), True
        self.counts[status] += 1
        if detail or status != ImportStatus.UNCHANGED:
            self.listed[status] += 1
            if self.listed[status] <= KEPT_LINES:
                key = one_line(outcome.key)
                self.lines.append(RunLine(run=self.run, status=status, key=key, detail=detail))
        self._check_in()

    def _check_in(self) -> None:
        if time.monotonic() < self.saved_at + SAVE_SECONDS:
            return
        self.lock.execute("SELECT 1")  # If the lock is lost, so is the right to go on.
        self._save()
        if not Source.objects.filter(pk=self.run.source_id, revision=self.revision).exists():
            raise _Changed

    @transaction.atomic
    def end(self, error: str) -> bool:
        """Whether it went well."""
        source = Source.objects.filter(pk=self.run.source_id)
        source.update(failures=F("failures") + 1 if error else 0)
        del self.counts[ImportStatus.READING]
        self._save()
        state = Run.State.FAILED if error else Run.State.DONE
        self.row.update(state=state, error=error or self.warning, ended_at=timezone.now())
        runs = Run.objects.filter(source=self.run.source_id)
        runs.exclude(pk__in=runs.order_by("-pk")[:KEPT_RUNS]).delete()
        return not error

    @transaction.atomic
    def _save(self) -> None:
        if self.row.update(counts=self.counts):  # Or its source has been deleted.
            RunLine.objects.bulk_create(self.lines)
        self.lines, self.saved_at = [], time.monotonic()


@contextmanager
def _lock(pk: int, patience: float) -> Iterator[psycopg.Connection]:
    """On a connection of its own, so that PostgreSQL frees it however this process ends."""
    deadline = time.monotonic() + patience
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as holder:
        # So that it also notices a machine that has vanished, within two minutes.
        holder.execute("SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10")
        query = "SELECT 1 WHERE pg_try_advisory_lock(hashtext('knowledge.source'), %s::int)"
        while not holder.execute(query, [pk]).fetchone():
            if time.monotonic() >= deadline:
                raise Busy
            time.sleep(0.2)
        yield holder
        holder.execute("SELECT pg_advisory_unlock_all()")  # Closing would free it a moment later.
