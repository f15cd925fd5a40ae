"""Daily token caps. They are counted in PostgreSQL, so they hold across restarts and replicas."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date, datetime, time, timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from rest_framework.exceptions import Throttled

from assistant.database import visit
from assistant.gemini import Meter
from assistant.question import Asker
from assistant.statements import Statement, execute

VISITORS = "visitors"
ADDRESS_SHARE = 0.05
ADDRESS_MINIMUM = 50_000

_CAPPED = """
    SELECT 1 FROM assistant_usage WHERE day = %s AND account = %s
    HAVING coalesce(sum(prompt + output + thoughts), 0) >= %s
"""
_ADD = """
    INSERT INTO assistant_usage AS old (day, account, model, feature, prompt, output, thoughts)
    VALUES (%s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (day, account, model, feature) DO UPDATE SET
        prompt = old.prompt + excluded.prompt,
        output = old.output + excluded.output,
        thoughts = old.thoughts + excluded.thoughts
"""


def caps(asker: Asker, day: date) -> dict[str, int]:
    """The accounts that pay for this asker, each with its cap."""
    if asker.user:
        return {f"user:{asker.user.pk}": settings.PARLOIR_DAILY_TOKENS_USER}
    total = settings.PARLOIR_DAILY_TOKENS_PUBLIC
    # Keyed and salted by the day: the address cannot be read back, nor followed from day to day.
    digest = hmac.digest(settings.SECRET_KEY.encode(), f"{day}{asker.address}".encode(), "sha256")
    share = max(int(total * ADDRESS_SHARE), ADDRESS_MINIMUM)
    return {f"address:{digest[:12].hex()}": share, VISITORS: total}


def check(asker: Asker) -> Statement:
    """Returns a row if one of the asker's accounts has reached its cap."""
    today = timezone.localdate()
    limits = caps(asker, today)
    sql = " UNION ALL ".join([_CAPPED] * len(limits))
    return Statement(sql, [value for limit in limits.items() for value in (today, *limit)])


def charge(asker: Asker, model: str, feature: str, meter: Meter) -> list[Statement]:
    today = timezone.localdate()
    tokens = [meter.prompt, meter.output, meter.thoughts]
    accounts = caps(asker, today) if meter.total else ()
    return [Statement(_ADD, [today, account, model, feature, *tokens]) for account in accounts]


def record(asker: Asker, model: str, feature: str, meter: Meter) -> None:
    if charges := charge(asker, model, feature, meter):
        execute(*charges)


@asynccontextmanager
async def metered(asker: Asker, model: str, feature: str) -> AsyncIterator[Meter]:
    """Refuse with 429 past a cap; otherwise count what the block spends, even if abandoned."""
    (capped,) = await visit(execute, check(asker))
    if capped:
        now = timezone.localtime()
        midnight = datetime.combine(now.date() + timedelta(days=1), time(), now.tzinfo)
        raise Throttled((midnight - now).total_seconds(), _("Today's usage limit is reached."))
    meter = Meter()
    try:
        yield meter
    finally:
        if meter.total:
            await asyncio.shield(visit(record, asker, model, feature, meter))
