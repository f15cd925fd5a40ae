"""The costs page: one month by day, model, assistant, feature and group, or as CSV."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import Group
from django.core.exceptions import PermissionDenied
from django.db.models import Min
from django.http import HttpRequest
from django.shortcuts import render
from django.urls import path
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from assistant.chat.prices import dollars
from assistant.chat.spend import KINDS, SITE, VISITORS, next_month
from assistant.conversations import spreadsheet
from assistant.insights.charts import Chart, Series, whole
from assistant.insights.costs import budget, prices
from assistant.insights.costs.figures import Cost, Line, Statement, added
from assistant.insights.trends import FEATURES
from assistant.models import Assistant, Usage

COLUMNS = ("day", "model", "assistant", "feature", *KINDS, "usd")


@admin.register(Usage)
class CostsAdmin(admin.ModelAdmin):
    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view(self.changelist_view)
        return [path("", view, name="assistant_usage_changelist")]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm("assistant.view_statistics")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        assistants = {each.pk: each for each in Assistant.objects.order_by("pk")}
        slug, today = request.GET.get("assistant"), timezone.localdate()
        chosen = next((each for each in assistants.values() if each.slug == slug), None)
        month = _month(request.GET.get("month", ""), today)
        statement = Statement(month, chosen.pk if chosen else None)
        if request.GET.get("format") == "csv":
            rows = sorted(_cells(line, assistants) for line in statement.lines)
            return spreadsheet.download(f"costs-{month:%Y-%m}.csv", COLUMNS, rows, list)

        last = min(next_month(month) - timedelta(days=1), today)
        page = {
            "title": _("Costs"),
            "opts": self.opts,
            "month": month,
            "months": _around(month, today),
            "assistants": [*assistants.values()] if len(assistants) > 1 else [],
            "chosen": chosen,
            "chart": _chart(statement, month, last),
            "tables": list(_tables(statement, assistants)) if statement.lines else [],
            "unit": prices.UNIT,
            "prices": list(prices.in_use(request, statement, last)),
        }
        if last == today and not chosen:
            page |= {"standing": budget.standing(statement)}
            page |= {"warnings": list(budget.warnings(statement))}
        return render(request, "insights/costs.html", self.admin_site.each_context(request) | page)


def _month(asked: str, today: date) -> date:
    """Its first day. Like an unknown period on the dashboard, a wrong one means the present."""
    with suppress(ValueError):
        today = min(date.fromisoformat(f"{asked}-01"), today)
    return today.replace(day=1)


def _around(month: date, today: date) -> list[date]:
    """The month between its neighbours, as far as anything was counted."""
    earliest = Usage.objects.aggregate(day=Min("day"))["day"] or today
    before = [(month - timedelta(days=1)).replace(day=1)] if earliest < month else []
    return [each for each in (*before, month, next_month(month)) if each <= today]


def _cells(line: Line, assistants: Mapping[int, Assistant]) -> tuple[Any, ...]:
    slug = assistants[line.assistant].slug if line.assistant in assistants else line.assistant or ""
    counts = [getattr(line.meter, kind) for kind in KINDS]
    amount = "" if line.cost.unpriced else f"{line.cost.amount:.8f}"
    return (str(line.day), line.model, str(slug), line.feature, *counts, amount)


def _chart(statement: Statement, first: date, last: date) -> Chart:
    days = [first + timedelta(days=n) for n in range((next_month(first) - first).days)]
    costs = statement.by(lambda line: line.day)

    def height(day: date) -> float | None:
        cost = costs.get(day, Cost())
        return None if day > last or (cost.unpriced and not cost.amount) else float(cost.amount)

    labels = [date_format(day, "MONTH_DAY_FORMAT") for day in days]
    series = Series(_("US dollars"), "first", [*map(height, days)])
    title = date_format(first, "YEAR_MONTH_FORMAT")
    return Chart(title, str(statement.total), labels, [series], dollars, least=0.002)


def _tables(statement: Statement, assistants: Mapping[int, Assistant]) -> Iterator[tuple[Any, ...]]:
    """Each one's title, rows and note."""

    def assistant(pk: int) -> str:
        return str(assistants.get(pk) or (_("Deleted") if pk else _("No assistant")))

    yield _("By model"), _rows(statement.by(lambda line: line.model)), ""
    features = statement.by(lambda line: line.feature)
    yield _("By feature"), _rows(features, lambda name: FEATURES.get(name, name)), ""
    yield _("By assistant"), _rows(statement.by(lambda line: line.assistant), assistant), ""
    note = _("By today's members. Someone in several groups counts in each.")
    yield _("By group"), _rows(_by_group(statement), lambda key: key[1]), note


def _by_group(statement: Statement) -> dict[tuple[int, str], Cost]:
    """By id and name, since a real group may be called "Visitors"."""
    groups = defaultdict(list, {VISITORS: [(0, _("Visitors"))], SITE: [(0, _("No user"))]})
    for user, pk, name in Group.objects.values_list("user", "pk", "name"):
        groups[f"user:{user}"].append((pk, name))
    rest = [(0, _("No group"))]
    costs = statement.by_account().items()
    return added((group, cost) for account, cost in costs for group in groups.get(account, rest))


def _rows(costs: Mapping[Any, Cost], label: Any = str) -> list[tuple[str, str, str]]:
    dearest = sorted(costs.items(), key=lambda pair: (-pair[1].amount, -pair[1].tokens))
    return [(label(key), whole(cost.tokens), str(cost)) for key, cost in dearest]
