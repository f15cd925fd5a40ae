"""The CPU and memory of a process, summed with all its descendants."""

import time
from contextlib import suppress

import psutil


def cpu(root):
    """Seconds so far, with those of the children that have ended."""
    return sum(cpu_by_process(root).values())


def cpu_by_process(root):
    return _each(root, lambda process: sum(process.cpu_times()[:4]))


def megabytes(root):
    """Proportional set size, in which a page that processes share counts once."""
    return round(sum(_each(root, lambda process: process.memory_full_info().pss).values()) / 2**20)


def settle(root):
    """Wait until its processes have started, or have worked off their backlog."""
    for _ in range(240):
        before = cpu(root)
        time.sleep(1.5)  # longer than a supervisor waits to start a child
        if cpu(root) - before < 0.1:
            return
    raise TimeoutError("The server never came to rest.")


def _each(root, read):
    figures = {}
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            figures[process.pid] = read(process)
    return figures
