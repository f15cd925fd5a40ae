"""The dashboard's charts, and its table of tokens."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from assistant.insights import statistics
from assistant.insights.charts import Chart, Series, milliseconds, percent, strip, whole

FEATURES = {
    "chat": gettext_lazy("Chat"),
    "voice": gettext_lazy("Spoken question"),
    "stt": gettext_lazy("Transcription"),
    "tts": gettext_lazy("Speech"),
    "translate": gettext_lazy("Translation"),
    "scan": gettext_lazy("Scanned pages"),
    "search": gettext_lazy("Searches"),
    "index": gettext_lazy("Indexing"),
    "draft": gettext_lazy("Draft"),
    "trial": gettext_lazy("Prompt trial"),
    "check": gettext_lazy("Checks"),
    "test": gettext_lazy("Test connection"),
}


def context(length: int, assistant: int | None = None) -> dict[str, Any]:
    today = timezone.localdate()
    dates = [today - timedelta(days=ago) for ago in reversed(range(length))]
    period = statistics.measure(dates, assistant)
    charts, tokens = _charts(period), period.tokens
    for row in tokens:
        row["feature"] = FEATURES.get(row["feature"], row["feature"])
        row["cells"] = [whole(count) for count in [*row["counts"], row["total"]]]
        row["svg"] = strip(row["counts"], tokens[0]["total"])
    return {"charts": charts, "tokens": tokens}


def _charts(period: statistics.Period) -> list[Chart]:
    days, total = period.days.values(), period.total
    labels = [date_format(day, "MONTH_DAY_FORMAT") for day in period.days]

    def counts(*series: tuple[str, str, str]) -> list[Series]:
        return [Series(label, colour, [day[key] for day in days]) for key, label, colour in series]

    def shares(title: str, key: str, colour: str, least: int, aside: str = "") -> Chart:
        *daily, overall = (_share(n, key, n["questions"] - n[aside]) for n in [*days, total])
        series = Series(title, colour, daily)
        return Chart(title, _headline(overall), labels, [series], percent, least=least)

    askers = counts(("staff", _("Staff"), "first"), ("visitors", _("Visitors"), "second"))
    ratings = counts(("liked", _("Thumbs up"), "first"), ("disliked", _("Thumbs down"), "bad"))
    liked = _share(total, "liked", total["liked"] + total["disliked"])
    waits = [
        Series(label, colour, [day.get(key) for day in days])
        for key, label, colour in [("median", _("Median"), "first"), ("p95", "p95", "second")]
    ]
    wait = milliseconds(total["median"]) if total["median"] else "–"
    tokens = counts(
        ("prompt", _("Input"), "first"),
        ("output", _("Output"), "second"),
        ("thoughts", _("Thoughts"), "third"),
    )
    spent = sum(total[kind] for kind in statistics.TOKENS)
    return [
        Chart(_("Questions"), whole(total["questions"]), labels, askers, whole),
        shares(_("Answered with a source"), "sourced", "first", least=100, aside="degraded"),
        shares(_("Degraded"), "degraded", "bad", least=10),
        Chart(_("Positive ratings"), _headline(liked), labels, ratings, whole),
        Chart(_("Time to first word"), wait, labels, waits, milliseconds, stacked=False),
        Chart(_("Tokens"), whole(spent), labels, tokens, whole),
    ]


def _share(counts: Counter[str], key: str, among: int) -> float | None:
    return 100 * counts[key] / among if among else None


def _headline(share: float | None) -> str:
    return "–" if share is None else percent(share)
