"""Supervision of the job worker, a child so that its work stalls no stream, and of PostgreSQL."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from config.database import postgres
from config.environment import text
from config.server import metrics

logger = logging.getLogger(__name__)

# How long the worker may go without a pulse: before its first, and after.
STARTING_SECONDS, FROZEN_SECONDS = 120, 20
TICK = 0.5


@contextmanager
def supervised() -> Iterator[None]:
    """Start again whatever dies or freezes, for the length of the block."""
    stopping = threading.Event()
    duties: list[Callable[[threading.Event], None]] = [_keep_worker]
    if not text("DATABASE_URL"):
        duties.append(_keep_postgres)
    threads = [threading.Thread(target=_persist, args=[duty, stopping]) for duty in duties]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _persist(duty: Callable[[threading.Event], None], stopping: threading.Event) -> None:
    """A start that fails, as for want of disk, memory or descriptors, is tried again."""
    while not stopping.is_set():
        try:
            duty(stopping)
        except (OSError, subprocess.SubprocessError, SystemExit) as error:
            logger.error("A restart failed, and will be tried again: %s", error)


def _keep_worker(stopping: threading.Event) -> None:
    while not stopping.wait(1):
        with _worker() as (child, pulse):
            reason = _watch(child, pulse, stopping)
            if reason == "frozen":
                logger.error("The job worker is frozen: killing and restarting it.")
            elif reason == "exited":
                logger.warning("The job worker exited with %s: restarting it.", child.returncode)
            else:
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=5)
                return
            metrics.WORKER_RESTARTS.labels(reason).inc()


@contextmanager
def _worker() -> Iterator[tuple[subprocess.Popen, socket.socket]]:
    ours, theirs = socket.socketpair()
    with (
        ours,
        theirs,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "django", "work", f"--pulse={theirs.fileno()}"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,  # it closes however we die, and the worker follows
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        ) as child,
    ):
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, 5)  # answers come first
        ours.setblocking(False)
        try:
            yield child, ours
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)


def _watch(child: subprocess.Popen, pulse: socket.socket, stopping: threading.Event) -> str | None:
    """Wait until the worker needs restarting and say why, or until we are stopping."""
    # Counted in our own ticks: if the whole machine was paused, the worker is not to blame.
    silence, allowed = 0.0, STARTING_SECONDS
    while not stopping.wait(TICK):
        if child.poll() is not None:
            return "exited"
        silence += TICK
        with suppress(BlockingIOError):
            pulse.recv(4096)
            silence, allowed = 0, FROZEN_SECONDS
        metrics.WORKER_SILENCE.set(silence)
        if silence > allowed:
            return "frozen"
    return None


def _keep_postgres(stopping: threading.Event) -> None:
    absences = 0
    while not stopping.wait(1):
        absences = 0 if postgres.listening() else absences + 1
        if absences > 4:  # someone may be restarting it
            logger.warning("PostgreSQL has stopped: starting it again.")
            absences = 0
            postgres.start()
