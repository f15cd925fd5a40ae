"""When this process's index is rebuilt: at once while it is small, in the background after that."""

import ctypes
import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import copy_context

from django.db import Error, connection, transaction

from knowledge.embedding.protocol import model_name
from knowledge.models import Fragment, Run, Version
from knowledge.search.index import Index

logger = logging.getLogger(__name__)

SMALL = 3000  # Fragments that can be indexed while a question waits.
_POLL_SECONDS = 0.5
_LOCK = "hashtext('knowledge.freshness')"

_index = Index()
_updating = threading.Lock()
_in_background = threading.Lock()
_watched = threading.Event()


def current() -> Index:
    """The index as it is, which only the first call may have to wait for."""
    if _index.number is None or _index.model != model_name():
        _update()
    return _index


def latest() -> Index:
    """For a job or a command, which can wait for the index to catch up."""
    if current().number != Version.objects.values_list("number", flat=True).first():
        _update()
    return _index


def catch_up() -> Index:
    """Call this on seeing a version that the index does not have."""
    if _in_background.locked():
        return _index
    if _is_small():
        # While a source is read, every question would find a change to wait for.
        if not (_watched.is_set() and Run.objects.filter(state=Run.State.RUNNING).exists()):
            _update()
    elif not _watched.is_set() and _in_background.acquire(blocking=False):
        _start(_update_in_background)
    return _index


def watch() -> None:
    """For servers: build the index now and follow changes, so that no question has to."""
    _watched.set()
    _start(_watch)


def is_starting() -> bool:
    """Whether this server's first index is still to come, so that a question would wait for it."""
    return _watched.is_set() and _index.number is None


def wait_for_servers() -> None:
    """Return once running servers can find what was committed before this call."""
    if _is_small():
        return
    for _ in range(2):  # An update that was already under way may have missed it.
        time.sleep(1.5 * _POLL_SECONDS)
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")


def _start(work: Callable[[], None]) -> None:
    # The server refuses the database to a thread that has no context.
    threading.Thread(target=copy_context().run, args=[work], name="index", daemon=True).start()


def _is_small() -> bool:
    return not Fragment.objects.filter(searchable=True)[SMALL:].exists()


def _update() -> None:
    global _index
    with _updating, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_advisory_xact_lock_shared({_LOCK})")
        _index = _index.updated(model_name())
    _release_memory()


def _release_memory() -> None:
    """glibc keeps what the old segments and the work freed, in the gaps between the new ones."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def _update_in_background() -> None:
    try:
        _update()
    except Error as error:
        logger.warning("The search index could not be updated: %s", error)
    finally:
        _in_background.release()
        connection.close()


def _watch() -> None:
    while True:
        try:
            if current().number != Version.objects.get().number:
                # On the thread that built the index: another would not reuse the memory it frees.
                with nullcontext() if _is_small() else _in_background:
                    _update()
        except Error:
            time.sleep(5)  # Requests report an outage, and try the update themselves.
        except Exception:  # If this thread ended, the server might never be ready.
            logger.exception("The search index could not be updated.")
            time.sleep(5)
        finally:
            connection.close()
        time.sleep(_POLL_SECONDS)
