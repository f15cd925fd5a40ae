"""When to try a call again, and after how long."""

import asyncio
import logging
import random
import time

from .attempt import Order
from .errors import Transient

logger = logging.getLogger(__name__)

ATTEMPTS = 3
_LONGEST_WAIT = 10  # Seconds. Nobody waits longer for a quota to come back.


async def pause_or_raise(
    error: Transient, order: Order, backoff: float, attempt: int, attempts: int = ATTEMPTS
) -> None:
    # Not tenacity: it leaves cycles behind every call, and collecting them stalls all streams.
    wait = error.wait + backoff * 2**attempt * random.uniform(0.25, 0.5)
    hopeless = order.breaker.refusing or error.wait > _LONGEST_WAIT
    if attempt >= attempts or hopeless or time.monotonic() + wait >= order.expires:
        raise error
    logger.warning("%s Trying again in %.1f s.", error, wait)
    await asyncio.sleep(wait)
