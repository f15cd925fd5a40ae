"""The CPU and memory of processes, summed with all their descendants."""

import time
from contextlib import suppress

import psutil


def cpu(*roots):
    """Seconds so far, with those of the children that have ended."""
    return sum(cpu_by_process(*roots).values())


def cpu_by_process(*roots):
    return _each(roots, lambda process: sum(process.cpu_times()[:4]))


def own_cpu(*roots):
    """Seconds so far for each process, without its children's."""
    return _each(roots, lambda process: sum(process.cpu_times()[:2]))


def megabytes(*roots):
    """Proportional set size, in which a page that processes share counts once."""
    sizes = _each(roots, lambda process: process.memory_full_info().pss)
    return round(sum(sizes.values()) / 2**20)


def settle(*roots):
    """Wait until they have started, or have worked off their backlog."""
    for _ in range(240):
        before = cpu(*roots)
        time.sleep(1.5)  # longer than a supervisor waits to start a child
        if cpu(*roots) - before < 0.1:
            return
    raise TimeoutError("The server never came to rest.")


def _each(roots, read):
    figures = {}
    for process in [each for root in roots for each in (root, *root.children(recursive=True))]:
        with suppress(psutil.NoSuchProcess):
            figures[process.pid] = read(process)
    return figures
