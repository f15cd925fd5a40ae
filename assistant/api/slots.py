"""Bounds the answers in progress in this process, so that no caller can take them all."""

from collections import Counter
from collections.abc import AsyncIterator

from django.conf import settings
from django.utils.translation import gettext as _
from rest_framework.exceptions import Throttled

from assistant.api import limits
from assistant.api.errors import RETRY_SECONDS, Refusal
from assistant.chat.events import Event
from assistant.chat.question import Asker

EVERYONE, VISITORS = "everyone", "visitors"
LEAST = 10  # for one caller, however low the rate limit

taken: Counter[str] = Counter()


async def holding(asker: Asker, events: AsyncIterator[Event]) -> AsyncIterator[Event]:
    """A slot is held while the answer is worked out, however slowly its client reads."""
    most = settings.PARLOIR_MAX_STREAMS
    if asker.user:
        shared = {EVERYONE: most}
        own = {f"user:{asker.user.pk}": max(limits.STAFF.per_minute, LEAST)}
    else:
        shared = {EVERYONE: most, VISITORS: most - most // 5}
        each = max(limits.PUBLIC.per_minute, LEAST)
        address, *wider = asker.networks
        own = {address: each} | dict.fromkeys(wider, max(most // 4, 4 * each))
    if any(taken[name] >= bound for name, bound in own.items()):
        raise Throttled(RETRY_SECONDS)
    if any(taken[name] >= bound for name, bound in shared.items()):
        raise Refusal(503, _("The assistant is at capacity."), RETRY_SECONDS)
    taken.update(names := [*own, *shared])
    try:
        async for event in events:
            yield event
    finally:
        for name in names:
            taken[name] -= 1
            if not taken[name]:
                del taken[name]
