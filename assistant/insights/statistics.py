"""The dashboard's figures, by day of the organisation's time zone."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db.models import Aggregate, F, FloatField, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from assistant.chat.spend import PARTS_OF_VISITORS
from assistant.models import Digest, Tally, Usage

SAMPLE = 10_000
TOKENS = ("prompt", "output", "thoughts")


@dataclass(frozen=True)
class Period:
    days: dict[date, Counter[str]]
    total: Counter[str]
    tokens: list[dict[str, Any]]


class Percentiles(Aggregate):
    template = "percentile_disc(ARRAY[0.5, 0.95]) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = ArrayField(FloatField())


def measure(dates: list[date], assistant: int | None = None) -> Period:
    own = Q(assistant=assistant) if assistant else Q()
    days: dict[date, Counter[str]] = {day: Counter() for day in dates}
    start = timezone.make_aware(datetime.combine(dates[0], time()))
    tokens = _add_tokens(days, own)
    for row in _counts(start, own):
        if (day := row.pop("day")) in days:
            days[day].update({name.removeprefix("_"): n or 0 for name, n in row.items()})
    total = sum(days.values(), Counter())

    # Sorting every answer would cost more than the rest of the page: take one in `step`.
    step = total["questions"] // SAMPLE + 1
    timed = Digest.objects.alias(rest=F("pk") % step).filter(
        own, rest=0, created_at__gte=start, first_word_ms__isnull=False
    )
    by_day = timed.values(day=TruncDate("created_at")).annotate(ms=Percentiles("first_word_ms"))
    for row in by_day:
        if row["day"] in days:
            days[row["day"]]["median"], days[row["day"]]["p95"] = row["ms"]
    total["median"] = (timed.aggregate(ms=Percentiles("first_word_ms"))["ms"] or [0])[0]
    return Period(days, total, tokens)


def _add_tokens(days: dict[date, Counter[str]], own: Q) -> list[dict[str, Any]]:
    """Adds them to their days, and gives them by model and feature, the largest total first."""
    spent = Usage.objects.filter(own, day__range=(min(days), max(days))).exclude(PARTS_OF_VISITORS)
    rows = spent.values_list("day", "model", "feature").annotate(*[Sum(kind) for kind in TOKENS])
    uses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for day, model, feature, *counts in rows:
        for counter in (days[day], uses[model, feature]):
            counter.update(dict(zip(TOKENS, counts, strict=True)))
    return [
        {"model": model, "feature": feature, "counts": [*use.values()], "total": use.total()}
        for (model, feature), use in sorted(uses.items(), key=lambda pair: -pair[1].total())
    ]


def _counts(start: datetime, own: Q) -> Any:
    names = ("questions", "sourced", "degraded", "liked", "disliked")
    return (
        Tally.objects.filter(own, quarter__gte=start)
        .values(day=TruncDate("quarter"))
        .annotate(
            _staff=Sum("questions", filter=Q(staff=True)),
            _visitors=Sum("questions", filter=Q(staff=False)),
            **{f"_{name}": Sum(name) for name in names},
        )
    )
