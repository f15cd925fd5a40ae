"""The job worker as a supervised child, so that parsing a PDF stalls no stream."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

logger = logging.getLogger(__name__)


@contextmanager
def supervised() -> Iterator[None]:
    """Keep a worker running for the length of the block."""
    stopping = threading.Event()
    thread = threading.Thread(target=_supervise, args=[stopping], name="supervisor")
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _supervise(stopping: threading.Event) -> None:
    while not stopping.wait(1):
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "django", "work"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            start_new_session=True,
        ) as child:
            while child.poll() is None and not stopping.wait(0.5):
                pass
            if stopping.is_set():
                with suppress(subprocess.TimeoutExpired):
                    child.communicate(timeout=3)
                child.kill()
            else:
                logger.warning("The job worker exited with %s: restarting it.", child.returncode)
