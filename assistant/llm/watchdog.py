"""A limit on silence, with one timer for a stream where `asyncio.timeout` takes one a read."""

import asyncio
import time
from types import TracebackType


class Watchdog:
    """Each `with` block raises TimeoutError after `patience` seconds, or once `expires` is past."""

    def __init__(self, patience: float, expires: float) -> None:
        self._patience, self._expires = patience, expires
        self._deadline = 0.0
        self._waiting: asyncio.Task[object] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._fired = False

    def __enter__(self) -> None:
        self._waiting = asyncio.current_task()
        self._deadline = min(time.monotonic() + self._patience, self._expires)
        if self._timer is None:
            self._arm()

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        task, fired, self._waiting, self._fired = self._waiting, self._fired, None, False
        # If someone else has cancelled the task as well, that is what the caller must see.
        if fired and task and not task.uncancel() and kind is asyncio.CancelledError:
            raise TimeoutError

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _arm(self) -> None:
        left = self._deadline - time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(left, self._check)

    def _check(self) -> None:
        self._timer = None
        if self._waiting and time.monotonic() < self._deadline:
            self._arm()
        elif self._waiting:
            self._fired = True
            self._waiting.cancel()
