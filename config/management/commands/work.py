"""`parloir work`: the job worker that `up` starts and supervises."""

import asyncio
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from functools import partial
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from procrastinate.contrib.django import app

from assistant.tools import threads
from knowledge.tasks import SOURCES

GRACE_SECONDS = 3  # A longer job is taken up again by the next worker.


class Command(BaseCommand):
    help = "Run background jobs until standard input closes. `up` does this by itself."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--pulse", type=int, help="a descriptor to write to each second")

    def handle(self, *args: Any, pulse: int | None, **options: Any) -> None:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        threads.trust()  # checks run tools here, beside other jobs
        with app.replace_connector(app.connector.get_worker_connector()):  # type: ignore[attr-defined]
            asyncio.run(_work(pulse))


async def _work(pulse: int | None) -> None:
    if pulse is not None:
        os.set_blocking(pulse, False)
        _beat(pulse)
    app.perform_import_paths()
    brief = {task.queue for task in app.tasks.values()} - {SOURCES}
    work = partial(app.run_worker_async, delete_jobs="successful")
    async with app.open_async():
        # A source can take an hour, so sources have places of their own.
        workers = [
            asyncio.create_task(work(queues=sorted(brief), concurrency=3)),
            asyncio.create_task(
                work(queues=[SOURCES], concurrency=2, install_signal_handlers=False)
            ),
        ]
        ended, others = await asyncio.wait(workers, return_when=asyncio.FIRST_COMPLETED)
        for worker in others:
            worker.cancel()
        if (await asyncio.wait(workers, timeout=GRACE_SECONDS))[1]:
            os.kill(os.getpid(), signal.SIGKILL)
        ended.pop().result()


def _beat(pulse: int) -> None:
    """On the loop that hands out jobs, which neither a long job nor an absent database holds up."""
    with suppress(OSError):
        os.write(pulse, b".")
    asyncio.get_running_loop().call_later(1, _beat, pulse)


def _stop_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)
