"""A month's costs. Tokens are priced when they are read, so a price entered later covers them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import groupby
from typing import TypeVar

from django.utils.translation import gettext as _

from assistant.chat.prices import Prices, Rates, dollars
from assistant.chat.spend import summed, usage_of_month
from assistant.llm import Meter

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Cost:
    amount: Decimal = Decimal(0)
    tokens: int = 0
    unpriced: int = 0  # those of the tokens that the amount leaves out

    @classmethod
    def of(cls, meter: Meter, rates: Rates | None) -> "Cost":
        if rates is None:
            return cls(Decimal(0), meter.total, meter.total)
        return cls(rates.of(meter), meter.total)

    def __add__(self, other: "Cost") -> "Cost":
        amount, tokens = self.amount + other.amount, self.tokens + other.tokens
        return Cost(amount, tokens, self.unpriced + other.unpriced)

    def __str__(self) -> str:
        if not self.unpriced:
            return dollars(self.amount)
        if not self.amount:
            return dollars(None)
        return _("%(amount)s + unknown") % {"amount": dollars(self.amount)}


@dataclass(frozen=True)
class Line:
    day: date
    model: str
    assistant: int
    feature: str
    meter: Meter
    cost: Cost


class Statement:
    """That of the whole site, or of one assistant, for the month that holds a day."""

    def __init__(self, day: date, assistant: int | None = None) -> None:
        self.prices = Prices()
        self._usage = usage_of_month(day)
        if assistant:
            self._usage = self._usage.filter(assistant=assistant)
        sums = summed(self._usage, "day", "model", "assistant", "feature")
        self.lines = [self._line(*row) for row in sums]

    def _line(self, day: date, model: str, assistant: int, feature: str, meter: Meter) -> Line:
        cost = Cost.of(meter, self.prices.rates(model, day))
        return Line(day, model, assistant, feature, meter, cost)

    @property
    def total(self) -> Cost:
        return sum((line.cost for line in self.lines), Cost())

    @property
    def unpriced(self) -> list[str]:
        """The models that were used, and have no price."""
        return sorted({line.model for line in self.lines if line.cost.unpriced})

    def by(self, key: Callable[[Line], K]) -> dict[K, Cost]:
        return added((key(line), line.cost) for line in self.lines)

    def by_account(self) -> dict[str, Cost]:
        """One query for each run of days with the same prices: there are many accounts."""
        models, days = {line.model for line in self.lines}, {line.day for line in self.lines}
        costs = []
        for rates, run in groupby(
            sorted(days), lambda day: {model: self.prices.rates(model, day) for model in models}
        ):
            usage = self._usage.filter(day__in=list(run), model__in=models)
            for account, model, meter in summed(usage, "account", "model"):
                costs.append((account, Cost.of(meter, rates[model])))
        return added(costs)


def added(costs: Iterable[tuple[K, Cost]]) -> dict[K, Cost]:
    sums: dict[K, Cost] = defaultdict(Cost)
    for key, cost in costs:
        sums[key] += cost
    return dict(sums)
