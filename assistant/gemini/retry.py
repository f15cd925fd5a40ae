"""When to try again, and after how long."""

import logging
import random
import time
from typing import cast

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

from .errors import Transient
from .exchange import Order

logger = logging.getLogger(__name__)

ATTEMPTS = 3
_LONGEST_WAIT = 10  # Seconds. Nobody waits longer for a quota to come back.
_TRANSIENT = retry_if_exception_type(Transient)


def retrying(order: Order, backoff: float, attempts: int = ATTEMPTS) -> AsyncRetrying:
    # Not the order itself: tenacity keeps these functions in a cycle, and a payload can be large.
    breaker, expires = order.breaker, order.expires

    def wait(state: RetryCallState) -> float:
        return _error(state).wait + backoff * 2**state.attempt_number * random.uniform(0.25, 0.5)

    def stop(state: RetryCallState) -> bool:
        return (
            state.attempt_number >= attempts
            or breaker.refusing
            or _error(state).wait > _LONGEST_WAIT
            or time.monotonic() + state.upcoming_sleep >= expires
        )

    return AsyncRetrying(retry=_TRANSIENT, wait=wait, stop=stop, before_sleep=_log, reraise=True)


def _error(state: RetryCallState) -> Transient:
    assert state.outcome
    return cast(Transient, state.outcome.exception())


def _log(state: RetryCallState) -> None:
    logger.warning("%s Trying again in %.1f s.", _error(state), state.upcoming_sleep)
