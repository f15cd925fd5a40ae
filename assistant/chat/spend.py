"""Counts tokens in PostgreSQL, and holds each asker to the daily caps and the monthly budget."""

import asyncio
import hmac
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import F, Q, QuerySet, Sum
from django.utils import timezone

from assistant.chat import faults
from assistant.chat.errors import Capped
from assistant.chat.prices import Prices
from assistant.chat.question import Asker
from assistant.database import visit
from assistant.llm import Meter, Misconfigured, Unavailable
from assistant.models import Month, Usage
from knowledge.embedding.protocol import model_name

VISITORS, SITE, BUDGET, PACED = "visitors", "site", "budget", "paced"
ADDRESS_SHARE = 0.05
UNPACED = 50_000  # tokens that neither a share nor the pace ever holds back
DAY, HEAD_START = 24 * 3600, 3 * 3600  # seconds
KINDS = ("prompt", "output", "thoughts", "cached", "audio")  # in a meter's order
STALE = timedelta(seconds=90)  # the worker adds up the month every minute
PARTS_OF_VISITORS = Q(account__startswith="address:") | Q(account__startswith="network:")

# Every question reads once and adds once.
# The ORM's upsert cannot add, and its aggregate costs a millisecond.
_SPENT = """
    SELECT account, sum(prompt + output + thoughts)::bigint FROM assistant_usage
    WHERE day = %s AND account = ANY(%s) GROUP BY account
"""
_BUDGET = f"""
    UNION ALL SELECT '{BUDGET}', (cost >= %s)::int FROM assistant_month
    WHERE first_day = %s AND summed_at > %s
"""
_ROW = "(%s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"
_ADD = """
    INSERT INTO assistant_usage AS old
        (day, account, model, feature, assistant, prompt, output, thoughts, cached, audio)
    VALUES {}
    ON CONFLICT (day, account, model, feature, assistant) DO UPDATE SET
        prompt = old.prompt + excluded.prompt,
        output = old.output + excluded.output,
        thoughts = old.thoughts + excluded.thoughts,
        cached = old.cached + excluded.cached,
        audio = old.audio + excluded.audio
"""


def accounts(asker: Asker | None, day: date) -> list[str]:
    """Those that pay for this asker. Any before the last are parts of it."""
    if asker is None:
        return [SITE]
    if asker.user:
        return [f"user:{asker.user.pk}"]
    names = []
    for network, shares in asker.networks.items():
        # Keyed and salted by the day: it cannot be read back, nor followed from day to day.
        digest = hmac.digest(settings.SECRET_KEY.encode(), f"{day}{network}".encode(), "sha256")
        names.append(("address:" if shares == 1 else f"network:{shares}:") + digest[:12].hex())
    return [*names, VISITORS]


def wait(asker: Asker | None) -> float:
    """Seconds until this asker may use the model again: none, while no cap is reached."""
    today = timezone.localdate()
    query = _SPENT
    values: list[Any] = [today, accounts(asker, today)]
    first_day = today.replace(day=1)
    if budget := settings.PARLOIR_MONTHLY_BUDGET:
        query, values = query + _BUDGET, [*values, budget, first_day, timezone.now() - STALE]
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        spent = dict(cursor.fetchall())
    if budget and BUDGET not in spent:
        spent[BUDGET] = _catch_up(first_day).cost >= budget
    return max((_wait(*each) for each in spent.items()), default=0)


def usage_of_month(day: date) -> QuerySet[Usage]:
    """Each token once."""
    rows = Usage.objects.filter(day__gte=day.replace(day=1), day__lt=next_month(day))
    return rows.exclude(PARTS_OF_VISITORS)


def summed(usage: Any, *keys: str) -> list[tuple[Any, ...]]:
    """The keys' values, then their meter."""
    rows = usage.values_list(*keys).annotate(*[Sum(kind) for kind in KINDS])
    return [(*row[: len(keys)], Meter(*row[len(keys) :])) for row in rows]


def _catch_up(first_day: date) -> Month:
    """With no worker to do it, one caller adds up the month. The others go by the old sum."""
    month, new = Month.objects.get_or_create(first_day=first_day)
    now, row = timezone.now(), Month.objects.filter(first_day=first_day)
    if new or row.filter(summed_at__lte=now - STALE).update(summed_at=now):
        prices, sums = Prices(), summed(usage_of_month(first_day), "day", "model")
        priced = ((prices.rates(model, day), meter) for day, model, meter in sums)
        month.cost = sum((rates.of(meter) for rates, meter in priced if rates), Decimal(0))
        row.update(cost=month.cost)
    return month


def reached() -> Counter[str]:
    """How many accounts of each kind are at their cap, or are `PACED` short of it."""
    today = Usage.objects.filter(day=timezone.localdate()).values_list("account")
    spent = today.annotate(n=Sum(F("prompt") + F("output") + F("thoughts")))
    near = spent.filter(n__gte=min(UNPACED, _cap("user"), _cap(VISITORS)))
    held = ((account, n) for account, n in near if _wait(account, n))
    return Counter(PACED if n < _cap(account) else account.partition(":")[0] for account, n in held)


def next_month(day: date) -> date:
    """Its first day."""
    return (day.replace(day=1) + timedelta(days=31)).replace(day=1)


def _wait(account: str, spent: int) -> float:
    if account == SITE:  # a daily cap would leave a large import half indexed
        return 0
    now = timezone.localtime()
    if account == BUDGET:
        renewal = datetime.combine(next_month(now), time(), now.tzinfo)
        return renewal.timestamp() - now.timestamp() if spent else 0
    elapsed = 3600 * now.hour + 60 * now.minute + now.second
    if spent >= (cap := _cap(account)):
        return DAY - elapsed
    if account != VISITORS or spent < UNPACED:
        return 0
    # The visitors' cap is released through the day, so that a burst cannot spend the evening's.
    return max(DAY * spent / cap - HEAD_START - elapsed, 0)


def _cap(account: str) -> int:
    kind, *rest = account.split(":")
    if kind == "user":
        return settings.PARLOIR_DAILY_TOKENS_USER
    total = settings.PARLOIR_DAILY_TOKENS_PUBLIC
    shares = int(rest[0]) if kind == "network" else 1
    return total if kind == VISITORS else shares * max(int(total * ADDRESS_SHARE), UNPACED)


def record(
    asker: Asker | None, model: str, feature: str, meter: Meter, assistant: int | None = None
) -> None:
    """One statement, with the meter's embeddings. With no asker, the site pays."""
    if not (shares := meter.by_model(model, model_name() if meter.embedded else "")):
        return
    today = timezone.localdate()
    *parts, payer = accounts(asker, today)
    rows = [(part, "", "", 0, meter.total + meter.embedded, 0, 0, 0, 0) for part in parts]
    rows += [
        (payer, name, feature, assistant or 0, m.prompt, m.output, m.thoughts, m.cached, m.audio)
        for name, m in shares.items()
    ]
    values = [value for row in sorted(rows) for value in (today, *row)]  # one order: no deadlock
    with connection.cursor() as cursor:
        cursor.execute(_ADD.format(", ".join([_ROW] * len(rows))), values)


@asynccontextmanager
async def metered(
    asker: Asker | None, model: str, feature: str, assistant: int | None = None
) -> AsyncIterator[Meter]:
    """Refuse past a cap; otherwise count what the block spends, even if abandoned."""
    if seconds := await visit(wait, asker):
        raise Capped(seconds)
    meter = Meter()
    try:
        yield meter
    except (Misconfigured, Unavailable) as error:
        await visit(faults.note, model, faults.Kind.FAILED, str(error))
        raise
    else:
        if meter.total:
            await visit(faults.clear, model, faults.Kind.FAILED)
    finally:
        if meter.total or meter.embedded:
            await asyncio.shield(visit(record, asker, model, feature, meter, assistant))
