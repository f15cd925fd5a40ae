"""`parloir work`: the job worker that `up` starts and supervises."""

import os
import signal
import sys
import threading
import time
from typing import Any

from django.core.management.base import BaseCommand
from procrastinate.contrib.django import app


class Command(BaseCommand):
    help = "Run background jobs until standard input closes. `up` does this by itself."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        with app.replace_connector(app.connector.get_worker_connector()):  # type: ignore[attr-defined]
            app.run_worker(concurrency=3, delete_jobs="successful")


def _stop_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(3)  # a longer job is taken up again by the next worker
    os.kill(os.getpid(), signal.SIGKILL)
