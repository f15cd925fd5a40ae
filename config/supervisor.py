"""Supervision of the job worker, a child so that its work stalls no stream, and of PostgreSQL."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from config import postgres
from config.environment import text

logger = logging.getLogger(__name__)


@contextmanager
def supervised() -> Iterator[None]:
    """Start again whatever dies, for the length of the block."""
    stopping = threading.Event()
    duties: list[Callable[[threading.Event], None]] = [_keep_worker]
    if not text("DATABASE_URL"):
        duties.append(_keep_postgres)
    threads = [threading.Thread(target=duty, args=[stopping]) for duty in duties]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


def _keep_worker(stopping: threading.Event) -> None:
    while not stopping.wait(1):
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "django", "work"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,  # it closes however we die, and the worker follows
            start_new_session=True,
        ) as child:
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, child.pid, 5)  # answers come first
            while child.poll() is None and not stopping.wait(0.5):
                pass
            if stopping.is_set():
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=5)
                child.kill()
            else:
                logger.warning("The job worker exited with %s: restarting it.", child.returncode)


def _keep_postgres(stopping: threading.Event) -> None:
    absences = 0
    while not stopping.wait(1):
        absences = 0 if postgres.listening() else absences + 1
        if absences > 4:  # someone may be restarting it
            logger.warning("PostgreSQL has stopped: starting it again.")
            absences = 0
            try:
                postgres.start()
            except SystemExit as error:
                logger.error("%s", error)
