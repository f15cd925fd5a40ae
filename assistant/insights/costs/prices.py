"""The prices that admins enter, and the table of those in use."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from assistant.chat.prices import dollars
from assistant.insights.costs.figures import Statement
from assistant.models import Price

FIELDS = ("input", "output", "cached", "audio")
UNIT = _("US dollars for a million tokens")


@admin.register(Price)
class PriceAdmin(admin.ModelAdmin):
    list_display = ("model", *FIELDS)
    fieldsets = [
        (
            UNIT,
            {
                "fields": list_display,
                "description": _("It applies to past days too. Enter 0 for a model that is free."),
            },
        )
    ]


@dataclass(frozen=True)
class Row:
    model: str
    cells: list[str]
    entered: bool
    url: str  # where this user may change it


def in_use(request: HttpRequest, statement: Statement, day: date) -> Iterator[Row]:
    entered, may = dict(Price.objects.values_list("model", "pk")), request.user.has_perm
    for model in sorted({line.model for line in statement.lines}):
        rates, url = statement.prices.rates(model, day), ""
        amounts = {name: getattr(rates, name) for name in FIELDS} if rates else {}
        if model in entered and may("assistant.change_price"):
            url = reverse("admin:assistant_price_change", args=[entered[model]])
        elif model not in entered and may("assistant.add_price"):
            start = {name: str(round(amount, 4)) for name, amount in amounts.items()}
            url = reverse("admin:assistant_price_add", query={"model": model, **start})
        yield Row(
            model,
            [dollars(amounts.get(name), exact=True) for name in FIELDS],
            model in entered,
            url,
        )
